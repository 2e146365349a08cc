#pragma once

#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/tiling/loop_nest.hpp"

namespace millrace {

Shape stage_size(const LoopNest& nest, const Choices& choices);

// Runs a matmul as a kernel of stages between barriers, as `compile.loader` describes it. The
// output's tiles go to the workers in turn. Returns null if no loader's schedule is set.
std::unique_ptr<Lowering> lower_to_pipelined_gemm(LoweringJob& job);

}  // namespace millrace
