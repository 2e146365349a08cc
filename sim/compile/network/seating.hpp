#pragma once

#include <vector>

#include "sim/compile/tiling/tile_plan.hpp"

namespace millrace {

// Lists the instance's cores in the order in which they are given work of `op`. Small operations
// take turns, so that they overlap. On a network, the turns go from the core that is nearest to the
// operands to the farthest.
std::vector<std::size_t> cores_in_turn(const CompileContext& context, const Operation& op);

// Puts a plan's shares on the grid, so that cores that need the same tile are in one row or column.
void seat_for_multicast(const CompileContext& context, TilePlan& plan);

// Notes which cores a plan has taken, for the turns of the next operation.
void end_turn(CompileContext& context, const TilePlan& plan);

}  // namespace millrace
