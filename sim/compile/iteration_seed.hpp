#pragma once

#include "models/kit/base/random.hpp"

namespace millrace {

// What stands for `seed` in an iteration, so that each iteration draws afresh. The first uses the
// seed itself, and so equals a single run.
inline std::uint64_t seed_in_iteration(std::uint64_t seed, std::uint64_t iteration) {
  return iteration == 0 ? seed : Random(Random(iteration).at(0)).at(seed);
}

}  // namespace millrace
