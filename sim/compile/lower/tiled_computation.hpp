#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Cuts a computation into the tiles that the search finds best, and splits its reduction over the
// cores where that is faster.
std::unique_ptr<Lowering> lower_to_tiles(LoweringJob& job);

}  // namespace millrace
