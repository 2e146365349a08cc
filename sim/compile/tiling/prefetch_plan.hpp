#pragma once

#include "sim/compile/tiling/tile_plan.hpp"

namespace millrace {

// A piece is long enough to hide a start-up, and short enough that engines on neighbouring pieces
// do not fight over DRAM's rows.
inline constexpr std::uint64_t packets_of_a_piece = 16;

// The sets of operands that are worth trying to stage in L2.
std::vector<Staged> staging_options(const CompileContext& context, const LoopNest& nest,
                                    const Choices& choices);

// Gives `plan` the blocks that load DRAM least while two fit L2's room, and adds that to its time.
// Returns false if no block fits.
bool plan_blocks(const TilingJob& job, TilePlan& plan);

}  // namespace millrace
