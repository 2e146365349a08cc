#pragma once

#include <string>

#include "sim/ir/operation.hpp"

namespace millrace {

// Of a workload that is held in memory whole.
inline constexpr std::size_t most_held_operations = 4'000'000;

// Throws unless `op` may be held beside so many others.
inline void check_room_for(const Operation& op, std::size_t held) {
  if (held < most_held_operations) return;
  op.fail("a workload that is planned as a whole may have at most " +
          std::to_string(most_held_operations) + " operations");
}

}  // namespace millrace
