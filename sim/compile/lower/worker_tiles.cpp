#include "sim/compile/lower/worker_tiles.hpp"

#include <algorithm>

namespace millrace {

WorkerTiles::WorkerTiles(const TilePlan& plan, std::size_t share, CompileContext& context)
    : nest_(plan.partition.nest),
      plan_(plan),
      worker_(plan.shares[share].worker),
      team_(share % plan.partition.boxes.size()),
      buffers_(nest_.operand_count(), {.next_set = context.next_buffer_set[worker_.core]}) {
  if (worker_.model().room_for_sums() != 0_B) stream_ = worker_.engine_stream(context.labels);
}

WorkerTiles::Phase WorkerTiles::phase_of(const Tile& tile) const {
  if (!nest_.has_reduction()) return {true, true};
  const Tile& box = plan_.partition.boxes[team_];
  return {tile.begin.back() == box.begin.back(),
          tile.begin.back() + tile.size.back() == box.begin.back() + box.size.back()};
}

// Visits each operand that the step needs and the worker cannot use in place, with its number.
void WorkerTiles::for_each_load(Action& part, Phase phase, auto visit) const {
  std::size_t operand = 0;
  const auto visit_if = [&](View& view, bool is_needed) {
    if (std::optional<View> own = is_needed ? worker_.in_place(view) : std::nullopt) {
      view = std::move(*own);
    } else if (is_needed) {
      visit(operand, view);
    }
    ++operand;
  };
  for (View& input : part.inputs) visit_if(input, true);
  if (part.addend) visit_if(*part.addend, phase.is_first);
  for (FusedStep& step : part.then) {
    for (View& input : step.inputs) visit_if(input, phase.is_last);
  }
}

void WorkerTiles::emit_step(const Tile& tile, L2Prefetcher& prefetcher, std::deque<Task>& tasks) {
  const auto [is_first, is_last] = phase_of(tile);
  Action part = nest_.op().action();
  nest_.cut(tile, part);
  const View destination = destination_of(part.output);
  if (is_first) choose_output(destination);
  for_each_load(part, {is_first, is_last}, [&](std::size_t operand, View& view) {
    Buffer& buffer = buffers_[operand];
    if (buffer.source != view) {
      buffer.source = view;
      buffer.tile =
          buffer_at(plan_.layout.operands[operand], buffer.next_set++, view.shape(), view.dtype());
      View from = prefetcher.locate(operand, view, tasks);
      tasks.push_back(copy_task(worker_.core, std::move(from), buffer.tile));
    }
    view = buffer.tile;
  });
  part.keeps_sums = plan_.layout.keeps_sums && !is_last;
  if (!is_first) part.addend = plan_.layout.keeps_sums ? std::nullopt : std::optional(sums_);
  if (!is_last) part.then.clear();
  part.output = is_last ? result_ : sums_;
  worker_.run(std::move(part), tasks).order.stream = stream_;
  if (is_last && stores_result_) tasks.push_back(copy_task(worker_.core, result_, destination));
}

void WorkerTiles::pass_step(const Tile& tile, L2Prefetcher& prefetcher, Digest& digest) {
  const Phase phase = phase_of(tile);
  if (!passed_.output) passed_ = nest_.op().action();
  nest_.cut(tile, passed_);
  digest << phase.is_first << phase.is_last;
  for_each_view(passed_, [&](const View& view, bool /*writes*/) { digest << view.shape(); });
  for_each_load(passed_, phase, [&](std::size_t operand, const View& view) {
    if (buffers_[operand].source == view) return;
    buffers_[operand].source = view;
    digest << operand << prefetcher.pass(operand, view);
  });
}

View WorkerTiles::buffer_at(BufferLayout::Place place, std::uint64_t turn, const Shape& shape,
                            DataType dtype) const {
  const Bytes singles = plan_.layout.singles;
  const Bytes stride = worker_.set_size(plan_.outline.tile.buffer_sets, singles);
  const std::uint64_t set = turn % plan_.outline.tile.buffer_sets;
  const Bytes start = place.is_single ? stride : stride * set + (set > 0 ? singles : 0_B);
  return worker_.buffer(start + place.offset, shape, dtype);
}

View WorkerTiles::destination_of(const View& output) const {
  if (!plan_.partition.sum) return output;
  const View& sums = plan_.partition.sums[team_];
  return {sums.shared_tensor(), output.axes(), sums.layout()};
}

void WorkerTiles::choose_output(const View& destination) {
  const std::uint64_t turn = buffers_.back().next_set++;
  const Shape shape = destination.shape();
  const BufferLayout& layout = plan_.layout;
  std::optional<View> own = worker_.in_place(destination);
  stores_result_ = !own;
  result_ =
      own ? std::move(*own) : buffer_at(layout.operands.back(), turn, shape, destination.dtype());

  sums_ = layout.sums ? buffer_at(*layout.sums, turn, shape, partial_sum_type(destination.dtype()))
                      : result_;
}

}  // namespace millrace
