#pragma once

#include "sim/compile/memory/no_room.hpp"
#include "sim/ir/workload.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Throws `failure` with the workload's footprint, and with settings that hold it. Those are found
// by placing the workload again on ever larger machines, until one has room.
[[noreturn]] void fail_with_advice(const NoRoom& failure, const Config& config,
                                   const Workload& workload);

}  // namespace millrace
