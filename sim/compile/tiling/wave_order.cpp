#include "sim/compile/tiling/wave_order.hpp"

#include <algorithm>

namespace millrace {

WaveOrder::WaveOrder(const LoopNest& nest, const PlanOutline& plan)
    : nest_(nest), tile_(plan.tile) {
  const Shape trips = nest.trips(plan.blocks.size);
  std::uint64_t steps = 0;
  for (std::uint64_t index = 0; index < elements_of(trips); ++index) {
    const Tile box = nest.tile_at(nest.whole(), trips, tile_.size, plan.blocks.order, index);
    panels_.push_back({steps, box, trips_of(box.size, tile_.size)});
    steps += elements_of(panels_.back().trips);
  }
}

Tile WaveOrder::step_at(std::uint64_t index) const {
  const Panel& panel = *std::prev(std::ranges::upper_bound(panels_, index, {}, &Panel::first_step));
  return nest_.tile_at(panel.box, panel.trips, tile_.unit, tile_.order, index - panel.first_step);
}

}  // namespace millrace
