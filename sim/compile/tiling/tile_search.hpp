#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// Finds the tile that `cores` workers like this one would be done with soonest, with as many sets
// of buffers as the choices ask for, or failing that, fewer.
TileSearchResult search_tiles(const TilingJob& job, const Worker& worker, std::size_t cores);

// The nest's orders that the choices leave open.
std::vector<Shape> allowed_orders(const TilingJob& job);

}  // namespace millrace
