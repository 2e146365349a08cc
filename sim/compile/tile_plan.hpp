#pragma once

#include "sim/compile/tile_estimate.hpp"

namespace millrace {

struct TilePlan {
  struct Share {
    Worker worker;
    std::uint64_t tiles;
    double alone_ns;  // what the worker would take for all tiles
  };

  Shape size;
  Shape order;
  std::uint64_t buffer_sets;
  BufferLayout layout;
  std::vector<Share> shares;  // none of them empty
};

// Chooses one tile size, and how many tiles each worker gets. It tries the size that suits each
// kind of worker, so one that is much weaker than the rest is left out. Fails if no tile fits.
TilePlan plan_tiles(const CompileContext& context, const LoopNest& nest,
                    const std::vector<Worker>& workers);

}  // namespace millrace
