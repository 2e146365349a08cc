#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Tiles a dilated convolution or pool phase by phase. Returns null if it is not dilated, or is
// better tiled as it is.
std::unique_ptr<Lowering> lower_to_phases(LoweringJob& job);

}  // namespace millrace
