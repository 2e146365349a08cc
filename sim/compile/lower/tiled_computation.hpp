#pragma once

#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/tiling/planner.hpp"

namespace millrace {

// Cuts a computation into the tiles of its plan.
std::unique_ptr<Lowering> lower_to_tiles(LoweringJob& job);

// Makes the parts of one of the planner's plans. If it splits the reduction, the sums are then
// added.
std::unique_ptr<Lowering> lower_plan(CompileContext& context, const Planner& planner,
                                     TilePlan plan);

}  // namespace millrace
