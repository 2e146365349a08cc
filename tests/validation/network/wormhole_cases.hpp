#pragma once

#include <string>
#include <vector>

namespace millrace::test {

// One measurement of the chip beside the preset `wormhole`, in cycles.
struct WormholeCase {
  std::string group, name;
  double simulated, measured;
};

// A quick comparison takes only the tests that make one transfer to each target.
std::vector<WormholeCase> compare_wormhole_transfers(bool is_quick);
std::vector<WormholeCase> compare_wormhole_traces();

}  // namespace millrace::test
