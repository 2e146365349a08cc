#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// Throws SimulationError unless every request completed, every byte sent was received, no
// bandwidth is above its peak, each unit's busy, stalled and idle time add up to the total, and
// each operation's critical path adds up to its duration.
void audit(const Result& result);

}  // namespace millrace
