#pragma once

#include <functional>

#include "models/dram/dram_command.hpp"

namespace millrace {

class Recorder;

struct RunOptions {
  bool verify = false;
  // It is called now and then with the share that is done and the simulated time.
  std::function<void(double, Time)> on_progress;
  DramCommandLog dram_log;
  Recorder* recorder = nullptr;
};

}  // namespace millrace
