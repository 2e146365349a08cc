#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Hands out moves that are already made.
std::unique_ptr<Lowering> emit_moves(std::deque<Task> parts);

// Cuts a copy or a gather of a network's temporaries into a part for each core's DMA engine. Those
// are idle between layers, while the system's, if there are any, are busy with the weights to come.
// Returns null for any other move.
std::unique_ptr<Lowering> spread_move(LoweringJob& job);

}  // namespace millrace
