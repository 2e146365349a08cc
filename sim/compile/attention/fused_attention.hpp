#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Runs an attention block by block, so that its scores never leave the cores.
std::unique_ptr<Lowering> lower_attention(LoweringJob& job);

}  // namespace millrace
