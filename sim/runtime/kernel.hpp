#pragma once

#include "sim/result/result.hpp"
#include "sim/runtime/run_options.hpp"

namespace millrace {

class Soc;
struct Config;

// A machine with something to run, which must be constructed before the kernel starts.
class Runnable {
 public:
  virtual ~Runnable() = default;

  virtual Soc& soc() = 0;
  virtual double progress() const = 0;
  // The run's clock is this far ahead of the kernel's.
  virtual Time left_out() const { return {}; }
  virtual bool has_failed() const = 0;
  // Call it once the kernel has run dry. It throws unless all work ended and all is consistent.
  virtual Result take_result() = 0;
};

// The result of a run that ends at `end`, with only what its config tells.
Result empty_result(const Config& config, WorkloadInfo workload, Time end);

// Runs the kernel until it is dry. SystemC elaborates once, so a process can call this once.
Result run_to_end(Runnable& simulation, const RunOptions& options);

}  // namespace millrace
