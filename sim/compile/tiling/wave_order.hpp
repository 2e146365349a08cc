#pragma once

#include <vector>

#include "sim/compile/tiling/loop_nest.hpp"
#include "sim/compile/tiling/plan_outline.hpp"

namespace millrace {

// Numbers an operation's tiles panel by panel. The cores take them in turn, across the ends of the
// panels, so that every wave is full.
class WaveOrder {
 public:
  WaveOrder(const LoopNest& nest, const PlanOutline& plan);

  // A tile's steps have consecutive numbers.
  Tile step_at(std::uint64_t index) const;

 private:
  struct Panel {
    std::uint64_t first_step;
    Tile box;
    Shape trips;
  };

  const LoopNest& nest_;
  const TileShape& tile_;
  std::vector<Panel> panels_;
};

}  // namespace millrace
