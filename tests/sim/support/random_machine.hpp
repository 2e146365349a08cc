#pragma once

#include <string>
#include <vector>

#include "models/kit/base/random.hpp"

namespace millrace::test {

// Settings that turn `generic` into any small machine, and what a trace must know of it.
struct RandomMachine {
  explicit RandomMachine(Random& random);

  std::vector<std::string> settings;
  std::uint64_t cores;
  bool has_dram;
  bool has_host;
  // Whether the host and the cores reach every memory. If not, the host reaches the first of
  // `shared`, and a core its own L1.
  bool is_open;
  // The memories on the fabric that have room for a trace's tensors; at least one.
  std::vector<std::string> shared;
};

}  // namespace millrace::test
