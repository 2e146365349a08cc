#pragma once

#include "sim/soc/result.hpp"

namespace millrace {

// Throws SimulationError unless every request completed, every byte sent was received, no
// bandwidth is above its peak, and each unit's busy, stalled and idle time add up to the total.
void audit(const Result& result);

}  // namespace millrace
