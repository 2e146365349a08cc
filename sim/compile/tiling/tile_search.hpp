#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// A quick search keeps only the best few plans. A thorough one finds many to time.
enum class Effort { quick, thorough };

struct TileSearchResult {
  std::vector<PlanOutline> plans;  // There is none if no tile fits.
  Bytes least_size;                // The smallest tile needs this much of L1.
};

// Finds good tiles for workers like this one, for each of `variants`, which have all of a plan but
// for its tile. They have as many sets of buffers as the choices ask for, or failing that, fewer.
TileSearchResult search_tiles(const TilingJob& job, const Worker& worker,
                              const std::vector<PlanOutline>& variants, Effort effort);

}  // namespace millrace
