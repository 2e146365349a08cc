#pragma once

#include <functional>

#include "models/dram/dram_command.hpp"
#include "sim/machine/config.hpp"
#include "sim/result/result.hpp"

namespace millrace {

class Recorder;
class Workload;

struct RunOptions {
  bool verify = false;
  // Called now and then with the share that is done and the simulated time.
  std::function<void(double, Time)> on_progress;
  DramCommandLog dram_log;
  Recorder* recorder = nullptr;
};

// Simulates a workload. SystemC elaborates once, so a process can call this once.
Result run(const Config& config, Workload& workload, const RunOptions& options = {});

}  // namespace millrace
