#pragma once

#include <memory>

#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/tiling/tile_plan.hpp"

namespace millrace {

// Gives each worker of the plan runs of tiles, and makes their loads, computation and stores.
// Buffers rotate; data hazards on them do the rest.
std::unique_ptr<Lowering> emit_tiles(CompileContext& context, TilePlan plan);

}  // namespace millrace
