#pragma once

#include "sim/compile/lower/l2_prefetcher.hpp"
#include "sim/compile/repeats/digest.hpp"

namespace millrace {

// One worker's tiles. A step is a tile and one part of its reduction.
class WorkerTiles {
 public:
  WorkerTiles(const TilePlan& plan, std::size_t share, CompileContext& context);

  void emit_step(const Tile& tile, L2Prefetcher& prefetcher, std::deque<Task>& tasks);
  // Moves on as that would, but makes no task and takes no buffer. It adds to `digest` all that
  // tells the step's tasks from those of another step.
  void pass_step(const Tile& tile, L2Prefetcher& prefetcher, Digest& digest);

  std::uint64_t next_set() const {
    return std::ranges::max(buffers_, {}, &Buffer::next_set).next_set;
  }

 private:
  struct Buffer {
    std::uint64_t next_set;
    View source;
    View tile;
  };
  // Where a step stands in its tile's reduction.
  struct Phase {
    bool is_first, is_last;
  };

  Phase phase_of(const Tile& tile) const;
  View buffer_at(BufferLayout::Place place, std::uint64_t turn, const Shape& shape,
                 DataType dtype) const;
  View destination_of(const View& output) const;
  void choose_output(const View& destination);
  void for_each_load(Action& part, Phase phase, auto visit) const;

  const LoopNest& nest_;
  const TilePlan& plan_;
  const Worker& worker_;
  std::size_t team_;
  std::optional<Label> stream_;
  std::vector<Buffer> buffers_;
  View result_;
  View sums_;
  bool stores_result_ = false;
  Action passed_;  // pass_step() cuts each tile into this, which saves it an allocation.
};

}  // namespace millrace
