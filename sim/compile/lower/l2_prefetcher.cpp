#include "sim/compile/lower/l2_prefetcher.hpp"

#include <fmt/core.h>

#include "sim/compile/tiling/move_estimate.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t queued_on_each_engine = 2;

}  // namespace

void L2Prefetcher::enter(const Action& block) {
  std::bitset<2> changes;
  for (const std::size_t operand : {0, 1}) {
    changes[operand] = staged_.has(operand) && copies_[operand].source != block.inputs[operand];
    if (changes[operand]) copies_[operand] = {};
  }
  // The larger comes first, since the smaller could split the room that it needs.
  const std::size_t larger =
      staged_.operands.all() && block.inputs[1].bytes() > block.inputs[0].bytes() ? 1 : 0;
  for (const std::size_t operand : {larger, 1 - larger}) {
    if (changes[operand]) renew(copies_[operand], block.inputs[operand], copies_[1 - operand]);
  }
}

void L2Prefetcher::renew(Copy& copy, const View& source, const Copy& other) {
  const Shape shape = source.shape();
  std::vector<AddressRange> in_use;
  if (other.staged) in_use.push_back(other.staged.span());
  const Address address =
      context_.borrow(staged_.memory, dense_size(shape, source.dtype()), in_use);
  copy.source = source;
  copy.staged = scratch_view({.name = source.tensor().name + ".staged",
                              .shape = shape,
                              .dtype = source.dtype(),
                              .role = source.holds_weights() ? Role::weights : Role::temporary},
                             {staged_.memory, address});
  while (copy.dimension + 2 < shape.size() && shape[copy.dimension] == 1) ++copy.dimension;
  const Bytes wanted = prefetch_piece(context_);
  copy.piece = beats(wanted, copy.staged.tensor().stride(copy.dimension)).count();
  copy.has_piece.assign(ceil_div(shape[copy.dimension], copy.piece), false);
}

View L2Prefetcher::locate(std::size_t operand, const View& part, std::deque<Task>& tasks) {
  if (!staged_.has(operand)) return part;
  Copy& copy = copies_[operand];
  return find(copy, part, [&](std::uint64_t piece) { fetch(copy, piece, tasks); });
}

void L2Prefetcher::pass_block(const Action& block) {
  for (const std::size_t operand : {0, 1}) {
    if (staged_.has(operand)) copies_[operand].source = block.inputs[operand];
  }
}

std::uint64_t L2Prefetcher::pass(std::size_t operand, const View& part) {
  if (!staged_.has(operand)) return 0;
  Copy& copy = copies_[operand];
  std::uint64_t rows = 0;
  find(copy, part, [&](std::uint64_t piece) { rows += copy.rows_of(piece); });
  return rows;
}

// Returns the staged form of `part`. Its pieces count as present from here on.
View L2Prefetcher::find(Copy& copy, const View& part,
                        const std::function<void(std::uint64_t)>& on_missing) {
  View staged = copy.staged;
  for (std::size_t dimension = 0; dimension < staged.axes().size(); ++dimension) {
    const View::Axis& whole = copy.source.axes()[copy.source.axis_of(dimension)];
    const View::Axis& wanted = part.axes()[part.axis_of(dimension)];
    staged.narrow(dimension, (wanted.begin - whole.begin) / whole.step, wanted.count);
  }
  const View::Axis& cut = staged.axes()[copy.dimension];
  // Weights have time, so they come in the order of their addresses, as one stream.
  const bool is_in_order = part.holds_weights() && !copy.has_piece[cut.last() / copy.piece];
  for (std::uint64_t piece = is_in_order ? 0 : cut.begin / copy.piece;
       piece <= cut.last() / copy.piece; ++piece) {
    if (!copy.has_piece[piece]) on_missing(piece);
    copy.has_piece[piece] = true;
  }
  return staged;
}

void L2Prefetcher::fetch(const Copy& copy, std::uint64_t piece, std::deque<Task>& tasks) {
  const std::uint64_t begin = piece * copy.piece;
  const std::uint64_t count = copy.rows_of(piece);
  const bool runs_ahead = copy.source.holds_weights();
  const std::uint64_t engines = context_.config.system_dma.count;
  auto& [count_so_far, labels] = runs_ahead ? context_.weight_pieces : context_.other_pieces;
  const std::uint64_t number = count_so_far++;
  tasks.push_back(copy_task({Unit::Kind::system_dma, (context_.first_core + number) % engines},
                            copy.source.narrowed(copy.dimension, begin, count),
                            copy.staged.narrowed(copy.dimension, begin, count)));

  // An engine runs its copies in order, so pieces join its queue only a few at a time. Each also
  // waits for one on the engine before, so that the engines stay side by side in DRAM.
  const std::uint64_t ahead = engines * queued_on_each_engine;
  if (labels.size() < 2 * ahead) {
    labels.push_back(context_.labels.of(
        fmt::format("#{}.{}{}", context_.first_core, runs_ahead ? "ahead" : "piece", number)));
  }
  Ordering& order = tasks.back().order;
  order.labels = {labels[number % (2 * ahead)]};
  for (const std::uint64_t back : {ahead, ahead + 1}) {
    if (number >= back) order.after.push_back(labels[(number - back) % (2 * ahead)]);
  }
}

}  // namespace millrace
