#pragma once

#include <memory>

#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/tiling/tile_plan.hpp"

namespace millrace {

// Runs parts of a product's reduction on different cores, and then adds up their 32-bit sums.
// Returns null unless the choices ask for it or it would beat `unsplit_ns`.
std::unique_ptr<Lowering> split_reduction(CompileContext& context, const LoopNest& nest,
                                          const std::vector<Worker>& workers,
                                          const Choices& choices, double unsplit_ns);

}  // namespace millrace
