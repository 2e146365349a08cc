#pragma once

#include "models/kit/base/clock.hpp"

namespace millrace {

// These give the costs of an SRAM whose config does not state them. Both grow with the length of
// its wires, and so with the square root of its size. docs/how-it-works/hardware.md has the
// sources.
Cycles usual_sram_latency(Bytes size, Clock clock);
double usual_sram_pj_per_byte(Bytes size);

}  // namespace millrace
