#pragma once

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Lowers a gather with `pool` or `offsets`. The cores take turns to gather a few bags' rows into
// L1, sum them on their vector engines and store the sums.
std::unique_ptr<Lowering> lower_embedding_bags(LoweringJob& job);

}  // namespace millrace
