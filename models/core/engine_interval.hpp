#pragma once

#include <algorithm>

#include "models/sram/sram_params.hpp"

namespace millrace {

// An engine asks for its operands one interval ahead. A real one is pipelined deeply enough for its
// memory, so an interval must outlast the latency.
inline std::uint64_t words_per_interval(const SramParams& memory) {
  return std::max<std::uint64_t>(16, 2 * to_cycles(memory.latency, memory.clock).count());
}

}  // namespace millrace
