#pragma once

#include "sim/machine/config.hpp"
#include "sim/result/result.hpp"
#include "sim/runtime/run_options.hpp"

namespace millrace {

class Workload;

// Compiles and simulates a workload. SystemC elaborates once, so a process can call this once.
Result run(const Config& config, Workload& workload, const RunOptions& options = {});

}  // namespace millrace
