#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Cuts a copy to or from a sharded tensor into its pieces, each on a DMA engine that reaches both
// of its ends. It refuses any other move or access.
std::unique_ptr<Lowering> lower_sharded_move(LoweringJob& job);

}  // namespace millrace
