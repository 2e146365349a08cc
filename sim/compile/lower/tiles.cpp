#include "sim/compile/lower/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "sim/compile/lower/l2_prefetcher.hpp"

namespace millrace {
namespace {

// One worker's tiles. A step is a tile and one part of its reduction.
class WorkerTiles {
 public:
  WorkerTiles(const LoopNest& nest, const TilePlan& plan, const Worker& worker,
              L2Prefetcher& prefetcher, CompileContext& context)
      : nest_(nest),
        plan_(plan),
        worker_(worker),
        prefetcher_(prefetcher),
        buffers_(nest.operand_count(), {.next_set = context.next_buffer_set[worker.core]}) {
    if (worker.model().room_for_sums() != 0_B) stream_ = worker.engine_stream(context.labels);
  }

  void emit_step(const Tile& tile, std::deque<Task>& tasks) {
    const bool reduces = nest_.has_reduction();
    const bool is_first = !reduces || tile.begin.back() == 0;
    const bool is_last =
        !reduces || tile.begin.back() + tile.size.back() == nest_.loops().back().extent;

    Action part = nest_.op().action();
    nest_.cut(tile, part);
    const View destination = part.output;
    if (is_first) choose_output(destination);
    load_operands(part, is_first, is_last, tasks);
    part.keeps_sums = plan_.layout.keeps_sums && !is_last;
    if (!is_first) part.addend = plan_.layout.keeps_sums ? std::nullopt : std::optional(sums_);
    if (!is_last) part.then.clear();
    part.output = is_last ? result_ : sums_;
    worker_.run(std::move(part), tasks).order.stream = stream_;
    if (is_last && !worker_.holds(destination)) {
      tasks.push_back(copy_task(worker_.core, result_, destination));
    }
  }

  std::uint64_t next_set() const {
    return std::ranges::max(buffers_, {}, &Buffer::next_set).next_set;
  }

 private:
  struct Buffer {
    std::uint64_t next_set;
    View source;
    View tile;
  };

  View buffer_at(BufferLayout::Place place, std::uint64_t turn, const Shape& shape,
                 DataType dtype) const {
    const Bytes singles = plan_.layout.singles;
    const Bytes stride = worker_.set_size(plan_.tile.buffer_sets, singles);
    const std::uint64_t set = turn % plan_.tile.buffer_sets;
    const Bytes start = place.is_single ? stride : stride * set + (set > 0 ? singles : 0_B);
    return worker_.buffer(start + place.offset, shape, dtype);
  }

  void choose_output(const View& destination) {
    const std::uint64_t turn = buffers_.back().next_set++;
    const Shape shape = destination.shape();
    const BufferLayout& layout = plan_.layout;
    result_ = worker_.holds(destination)
                  ? destination
                  : buffer_at(layout.operands.back(), turn, shape, destination.dtype());
    sums_ = layout.sums
                ? buffer_at(*layout.sums, turn, shape, partial_sum_type(destination.dtype()))
                : result_;
  }

  void load_operands(Action& part, bool is_first, bool is_last, std::deque<Task>& tasks) {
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
      buffer.tile = buffer_at(plan_.layout.operands[operand], buffer.next_set++, source.shape(),
                              source.dtype());
      View from = prefetcher_.locate(operand, source, tasks);
      tasks.push_back(copy_task(worker_.core, std::move(from), buffer.tile));
    }
    return buffer.tile;
  }

  const LoopNest& nest_;
  const TilePlan& plan_;
  const Worker& worker_;
  L2Prefetcher& prefetcher_;
  std::optional<Label> stream_;
  std::vector<Buffer> buffers_;
  View result_;
  View sums_;
};

class Tiling : public Lowering {
 public:
  Tiling(CompileContext& context, LoopNest nest, TilePlan plan)
      : context_(context),
        nest_(std::move(nest)),
        plan_(std::move(plan)),
        prefetcher_(context, plan_.staged),
        steps_(elements_of(nest_.trips(plan_.tile.size))),
        loads_(plan_.shares.size()) {
    for (const TilePlan::Share& share : plan_.shares) {
      shares_.push_back({WorkerTiles(nest_, plan_, share.worker, prefetcher_, context)});
      context.next_core = share.worker.core + 1;
    }
  }

  // Workers advance side by side, so that each has its next tiles within the window.
  bool emit(std::deque<Task>& tasks) override {
    if (due_.empty() && !enter_next_block()) return false;
    const auto [time, index] = due_.top();
    due_.pop();
    Share& share = shares_[index];
    share.tiles.emit_step(nest_.tile_at(block_, plan_.tile.size, plan_.tile.order, share.step),
                          tasks);
    tasks.back().progress = 1 / static_cast<double>(steps_);
    if (++share.step < share.end) {
      due_.emplace(time + plan_.shares[index].step_ns, index);
    } else {
      context_.next_buffer_set[plan_.shares[index].worker.core] = share.tiles.next_set();
    }
    return true;
  }

  Mapping mapping() const override {
    const TileShape& tile = plan_.tile;
    Mapping mapping{plan_.shares[0].worker.engine_name(), shares_.size(), nest_.describe(tile.size),
                    steps_};
    if (nest_.orders().size() > 1) {
      mapping.notes.emplace_back(tile.order == nest_.orders().front() ? "m_outer" : "n_outer");
    }
    mapping.notes.push_back(fmt::format("buffers={}", tile.buffer_sets));
    if (plan_.layout.keeps_sums) mapping.notes.emplace_back("keeps sums");
    if (plan_.staged.operands.any()) {
      const char* const which = plan_.staged.operands.all() ? "a and b"
                                : plan_.staged.has(0)       ? "a"
                                                            : "b";
      const bool is_whole = plan_.block == nest_.extents();
      mapping.notes.push_back(
          fmt::format("stages {}{}", which, is_whole ? "" : " by " + nest_.describe(plan_.block)));
    }
    return mapping;
  }

 private:
  struct Share {
    WorkerTiles tiles;
    std::uint64_t step = 0, end = 0;  // These count within the block.
  };
  using Due = std::pair<double, std::size_t>;

  bool enter_next_block() {
    if (blocks_done_ == elements_of(nest_.trips(plan_.block))) return false;
    block_ = nest_.tile_at(nest_.whole(), plan_.block, plan_.block_order, blocks_done_++);
    Action part = nest_.op().action();
    nest_.cut(block_, part);
    prefetcher_.enter(part);

    const Shape trips = trips_of(block_.size, plan_.tile.size);
    const std::uint64_t depth = nest_.has_reduction() ? trips.back() : 1;
    const auto tiles = share_out(elements_of(trips) / depth, plan_.shares, loads_);
    std::uint64_t step = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      shares_[i].step = step;
      shares_[i].end = step += tiles[i] * depth;
      loads_[i] += tiles[i];
      if (tiles[i] > 0) due_.emplace(0, i);
    }
    return true;
  }

  CompileContext& context_;
  LoopNest nest_;
  TilePlan plan_;
  L2Prefetcher prefetcher_;
  std::uint64_t steps_;
  std::uint64_t blocks_done_ = 0;
  Tile block_;
  std::vector<Share> shares_;
  std::vector<std::uint64_t> loads_;  // Each share has had this many tiles.
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
};

}  // namespace

std::unique_ptr<Lowering> emit_tiles(CompileContext& context, LoopNest nest, TilePlan plan) {
  return std::make_unique<Tiling>(context, std::move(nest), std::move(plan));
}

}  // namespace millrace
