#pragma once

#include <string>

#include "models/kit/random.hpp"

namespace millrace::test {

// One compute operation of random kind, shape and type, from tensors in DRAM and L2 to "y".
struct RandomCompute {
  explicit RandomCompute(Random& random);

  std::string tensors;
  std::string op;
  std::uint64_t macs = 0;
};

// Copies, permutes, gathers and scatters between overlapping views in every memory of a machine
// whose host and cores reach them all.
std::string random_moves(Random& random, std::size_t count);

}  // namespace millrace::test
