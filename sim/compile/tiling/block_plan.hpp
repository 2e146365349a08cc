#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// The sets of operands that are worth trying to stage in L2.
std::vector<Staged> staging_options(const TilingJob& job);

// The most that a block may take of L2's room, which is half, so that the next can arrive
// meanwhile. It is rounded down, and no more than the operands could use, so that searches are more
// often alike.
Bytes block_budget(const CompileContext& context, const LoopNest& nest);

// Whether a product's operands come through a cache that they would overflow.
bool overflows_cache(const TilingJob& job);

// For a plan in waves, cuts the operand that the inner loops walk into panels that stay in the
// cache while the other streams past.
Blocks plan_panels(const TilingJob& job, const PlanOutline& plan);

// Finds blocks of the staged operands that load DRAM little: those of which two fit, and those in
// which a panel of one operand takes most of the room while the other passes. None may fit.
std::vector<Blocks> plan_blocks(const TilingJob& job, const PlanOutline& plan);

}  // namespace millrace
