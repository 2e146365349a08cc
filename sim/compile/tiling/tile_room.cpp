// These functions of TileEstimator work out the room that a tile's buffers take.

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {
namespace {

// An operand that serves this many steps may make do with one buffer.
constexpr double seldom = 4;

}  // namespace

bool TileEstimator::is_single(std::size_t operand, const PlanOutline& plan) const {
  // During a long reduction, the last tile's result has time to leave.
  if ((keeps_sums_ || (sums_ != 0_B && depth_ >= seldom)) && operand >= tile_.inputs.size())
    return true;
  const double moves = moves_a_core(operand, plan);
  return moves == 1 || (plan.tile.is_lean && operand < tile_.inputs.size() &&
                        moves * seldom <= rounds_of(plan).count * depth_);
}

Bytes TileEstimator::room_needed(const PlanOutline& plan) const {
  const std::uint64_t sets = plan.tile.buffer_sets;
  Bytes room = scratch_ + sums_;
  for (std::size_t operand = 0; operand < moves_.size(); ++operand)
    room += moves_[operand].room * (is_single(operand, plan) ? 1 : sets);
  return room;
}

Bytes TileEstimator::staging_needed(const Staged& staged) const {
  Bytes room;
  for (const std::size_t operand : {0, 1}) {
    if (staged.has(operand)) room += moves_[operand].room * trips_.back();
  }
  return room;
}

BufferLayout TileEstimator::layout(const PlanOutline& plan) const {
  Bytes all = scratch_ + sums_;
  for (const Move& move : moves_) all += move.room;
  const bool is_roomy = all <= worker_.set_size(plan.tile.buffer_sets);

  BufferLayout layout{.keeps_sums = keeps_sums_};
  const auto place = [&](Bytes size, bool may_be_single) {
    const bool single = may_be_single && !is_roomy;
    Bytes& end = single ? layout.singles : layout.set;
    end += size;
    return BufferLayout::Place{end - size, single};
  };
  for (std::size_t operand = 0; operand < moves_.size(); ++operand)
    layout.operands.push_back(place(moves_[operand].room, is_single(operand, plan)));
  if (sums_ != 0_B) layout.sums = place(sums_, true);
  place(scratch_, true);
  return layout;
}

}  // namespace millrace
