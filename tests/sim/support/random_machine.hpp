#pragma once

#include <string>
#include <vector>

#include "models/kit/base/random.hpp"

namespace millrace::test {

// Settings that turn `generic` into any small machine, and what a trace must know of it.
struct RandomMachine {
  // A grid is a network on chip that can multicast, and has more cores.
  explicit RandomMachine(Random& random, bool is_grid = false);

  std::vector<std::string> settings;
  std::uint64_t cores;
  std::uint64_t networks;  // 0 for a crossbar
  bool has_dram;
  bool has_host;
  // Whether the host and the cores reach every memory. If not, the host reaches the first of
  // `shared`, and a core its own L1.
  bool is_open;
  // The memories on the fabric that have room for a trace's tensors; at least one.
  std::vector<std::string> shared;
};

}  // namespace millrace::test
