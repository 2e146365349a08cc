#pragma once

#include "sim/compile/tiling/worker.hpp"

namespace millrace {

// Refuses an operation that alone would outlast the longest run, before its time can overflow.
void check_duration(const Operation& op, double nanoseconds);
// The cost of an operation that `worker` runs as a single tile. It must pass check_duration().
EngineCost checked_cost(const Operation& op, const Worker& worker);

}  // namespace millrace
