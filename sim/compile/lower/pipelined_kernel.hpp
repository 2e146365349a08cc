#pragma once

#include <set>

#include "sim/compile/lower/load_tasks.hpp"
#include "sim/compile/tiling/loop_nest.hpp"
#include "sim/compile/tiling/worker.hpp"

namespace millrace {

// One core's kernel for tiles of a matmul's output. The views of `a` and `b` advance along K, a
// stage at a time. Each step computes on one stage and fills a later one, then meets a barrier.
class PipelinedKernel {
 public:
  PipelinedKernel(const LoopNest& nest, const Choices& choices, const Worker& worker,
                  const Shape& size, Labels& labels);

  // The room in L1 that its buffers take.
  Bytes room_needed() const { return end_; }
  bool is_idle() const { return step_ == steps_; }
  // `box` is a tile of the output, with all of the reduction.
  void begin(const Tile& box);
  void emit_step(std::deque<Task>& tasks);

 private:
  // A task of a stage's job.
  struct Load {
    std::uint64_t stage;
    std::vector<Task> copies;
  };

  bool is_ordered() const { return loader_.schedule == LoaderSchedule::ordered; }
  std::uint64_t buffers_of(std::size_t input) const { return buffers_[input == 0 ? 0 : 1]; }
  Action stage_at(std::uint64_t stage) const;
  View buffer(std::size_t operand, std::uint64_t stage, const Shape& shape) const;
  void add_job(std::size_t operand, std::uint64_t stage, std::deque<Load>& loads) const;
  // Emits the first of `loads`, and drops it from there.
  void emit_load(std::deque<Load>& loads, bool follows_products, std::deque<Task>& tasks);
  std::vector<Action> products_of(std::uint64_t stage, std::deque<Task>& tasks);
  void emit_product(Action product, bool is_useful, std::deque<Task>& tasks);
  void emit_compute(std::uint64_t stage, std::deque<Task>& tasks);
  void emit_barrier(std::uint64_t stage, std::deque<Task>& tasks);
  void emit_result(std::deque<Task>& tasks);
  void add(Task task, Label label, std::vector<Label> after, std::deque<Task>& tasks);
  Label loads_of(std::uint64_t stage) const { return stage_loads_[stage % stage_loads_.size()]; }

  const LoopNest& nest_;
  LoaderChoices loader_;
  Worker worker_;
  Shape size_;
  std::array<std::uint64_t, 2> buffers_;  // `a` and `b` each have this many.
  std::vector<Bytes> offsets_;            // Each operand's buffers start there.
  // These two have an entry for each input. The scales of `b` have stages as it does.
  std::vector<DataType> types_;
  std::vector<Bytes> stage_sizes_;
  Bytes sums_at_, registers_at_, end_;
  bool keeps_sums_;
  Label engine_stream_, barriers_, products_, results_;
  std::array<Label, 2> core_tasks_;  // A core's loads take these in turn.
  std::vector<Label> stage_loads_;   // The loads into each buffer of stages have one.

  Tile box_;
  std::uint64_t stages_ = 0;  // This counts only those that hold data.
  std::uint64_t step_ = 0, steps_ = 0;
  View result_, sums_;
  std::uint64_t loads_ = 0;
  std::set<Label> in_use_;  // Only a label that an earlier task has can be waited for.
};

}  // namespace millrace
