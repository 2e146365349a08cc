#pragma once

#include <cstdint>
#include <vector>

#include "sim/compile/chips/rounds.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

struct CollectivePlan {
  std::vector<Round> rounds;
  // Each block is cut into so many chunks, which follow each other through the rounds. One chunk's
  // sums then overlap another's messages.
  std::uint64_t chunks = 1;
  bool goes_both_ways = false;  // Half of each chunk takes the mirrored shifts, to fill a ring.
};

// Chooses the plan that it estimates to be fastest, for a group of so many chips.
CollectivePlan plan_collective(const Config& config, const OpKind& collective, std::size_t group,
                               Bytes block);

}  // namespace millrace
