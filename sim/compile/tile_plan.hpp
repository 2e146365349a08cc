#pragma once

#include "sim/compile/tile_estimate.hpp"

namespace millrace {

struct TilePlan {
  Shape size;
  Shape order;
  std::uint64_t buffer_sets;
  BufferLayout layout;
};

// Chooses one tile size for all `workers`, and drops those whose L1 holds no tile at all.
// Fails if that is all of them.
TilePlan plan_tiles(const CompileContext& context, const LoopNest& nest,
                    std::vector<Worker>& workers);

}  // namespace millrace
