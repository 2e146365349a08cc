#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Runs a computation as it is written, if one core holds all its operands. Returns null otherwise.
std::unique_ptr<Lowering> lower_to_single_tile(LoweringJob& job);

// Adds the tasks of a computation that is a part of a trace's own group, and so must be one tile.
void run_as_tile_of_group(LoweringJob& job, std::deque<Task>& tasks);

}  // namespace millrace
