#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// A quick search keeps only the best few plans, and a thorough one finds many. That for trials adds
// plans with fewer cores.
enum class Effort { quick, thorough, for_trials };

struct TileSearchResult {
  std::vector<PlanOutline> plans;  // There is none if no tile fits.
  Bytes least_size;                // The smallest tile needs this much of L1.
};

// Finds good tiles for workers like this one, for each of `variants`, which have all of a plan but
// for its tile. They have as many sets of buffers as the choices ask for, or failing that, fewer.
TileSearchResult search_tiles(const TilingJob& job, const Worker& worker,
                              const std::vector<PlanOutline>& variants, Effort effort);

}  // namespace millrace
