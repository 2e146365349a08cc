#include "sim/compile/tiling.hpp"

#include <algorithm>
#include <queue>

#include "sim/compile/tile_plan.hpp"

namespace millrace {
namespace {

// One worker's tiles. A step is a tile and one part of its reduction.
class Run {
 public:
  Run(const LoopNest& nest, const TilePlan& plan, const Worker& worker, std::uint64_t first_set)
      : nest_(nest),
        plan_(plan),
        worker_(worker),
        buffers_(nest.operand_count(), {.next_set = first_set}) {}

  void emit_step(const Tile& tile, std::deque<Task>& tasks) {
    const bool reduces = nest_.has_reduction();
    const bool is_first = !reduces || tile.begin.back() == 0;
    const bool is_last =
        !reduces || tile.begin.back() + tile.size.back() == nest_.loops().back().extent;

    Operation part = nest_.op();
    nest_.cut(tile, part);
    const View destination = part.output;
    if (is_first) choose_output(destination);
    load_operands(part, is_first, is_last, tasks);
    if (!is_first) part.addend = sums_;
    if (!is_last) part.then.clear();
    part.output = is_last ? result_ : sums_;
    worker_.run(std::move(part), tasks);
    if (is_last && !worker_.holds(destination)) {
      tasks.push_back(copy_task(worker_.core, result_, destination));
    }
  }

  std::uint64_t next_set() const { return buffers_.back().next_set; }

 private:
  struct Buffer {
    std::uint64_t next_set;
    View source;
    View tile;
  };

  Bytes take_set(std::size_t operand) {
    const std::uint64_t set = buffers_[operand].next_set++ % plan_.buffer_sets;
    return worker_.set_size(plan_.buffer_sets) * set;
  }

  void choose_output(const View& destination) {
    const Bytes set = take_set(buffers_.size() - 1);
    const Shape shape = destination.shape();
    const BufferLayout& layout = plan_.layout;
    result_ = worker_.holds(destination)
                  ? destination
                  : worker_.buffer(set + layout.offsets.back(), shape, destination.dtype());
    sums_ = layout.sums
                ? worker_.buffer(set + *layout.sums, shape, partial_sum_type(destination.dtype()))
                : result_;
  }

  void load_operands(Operation& part, bool is_first, bool is_last, std::deque<Task>& tasks) {
    std::size_t operand = 0;
    const auto visit = [&](View& view, bool is_needed) {
      if (is_needed && !worker_.holds(view)) view = load(operand, view, tasks);
      ++operand;
    };
    for (View& input : part.inputs) visit(input, true);
    if (part.addend) visit(*part.addend, is_first);
    for (FusedStep& step : part.then) {
      for (View& input : step.inputs) visit(input, is_last);
    }
  }

  View load(std::size_t operand, const View& source, std::deque<Task>& tasks) {
    Buffer& buffer = buffers_[operand];
    if (buffer.source != source) {
      buffer.source = source;
      buffer.tile = worker_.buffer(take_set(operand) + plan_.layout.offsets[operand],
                                   source.shape(), source.dtype());
      tasks.push_back(copy_task(worker_.core, source, buffer.tile));
    }
    return buffer.tile;
  }

  const LoopNest& nest_;
  const TilePlan& plan_;
  Worker worker_;
  std::vector<Buffer> buffers_;
  View result_;
  View sums_;
};

class Tiling : public Lowering {
 public:
  Tiling(CompileContext& context, const Operation& op, const std::vector<Worker>& workers)
      : context_(context),
        nest_(op),
        plan_(plan_tiles(context, nest_, workers)),
        trips_(nest_.trips(plan_.size)),
        walk_(plan_.order) {
    const std::uint64_t depth = nest_.has_reduction() ? trips_.back() : 1;
    if (nest_.has_reduction()) walk_.push_back(trips_.size() - 1);
    std::uint64_t step = 0;
    for (const auto& [worker, tiles, alone_ns] : plan_.shares) {
      due_.emplace(0, shares_.size());
      shares_.push_back({Run(nest_, plan_, worker, context.next_buffer_set[worker.core]),
                         worker.core, step, step + tiles * depth, alone_ns});
      step = shares_.back().end;
      context.next_core = worker.core + 1;
    }
  }

  // Workers advance side by side, so that each has its next tiles within the window.
  bool emit(std::deque<Task>& tasks) override {
    if (due_.empty()) return false;
    const auto [time, index] = due_.top();
    due_.pop();
    Share& share = shares_[index];
    share.run.emit_step(tile_at(share.step), tasks);
    tasks.back().progress = 1 / static_cast<double>(elements_of(trips_));
    if (++share.step < share.end) {
      due_.emplace(time + share.step_ns, index);
    } else {
      context_.next_buffer_set[share.core] = share.run.next_set();
    }
    return true;
  }

 private:
  struct Share {
    Run run;
    std::size_t core;
    std::uint64_t step, end;
    double step_ns;
  };
  using Due = std::pair<double, std::size_t>;

  Tile tile_at(std::uint64_t step) const {
    Tile tile{Shape(trips_.size()), plan_.size};
    for (std::size_t i = walk_.size(); i-- > 0;) {
      const std::size_t loop = walk_[i];
      tile.begin[loop] = step % trips_[loop] * plan_.size[loop];
      tile.size[loop] = std::min(plan_.size[loop], nest_.loops()[loop].extent - tile.begin[loop]);
      step /= trips_[loop];
    }
    return tile;
  }

  CompileContext& context_;
  LoopNest nest_;
  TilePlan plan_;
  Shape trips_;
  Shape walk_;  // all loops, outermost first
  std::vector<Share> shares_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
};

}  // namespace

std::unique_ptr<Lowering> tile_operation(CompileContext& context, const Operation& op,
                                         const std::vector<Worker>& workers) {
  return std::make_unique<Tiling>(context, op, workers);
}

}  // namespace millrace
