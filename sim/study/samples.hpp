#pragma once

#include <string>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/result.hpp"
#include "sim/result/study/spread.hpp"

namespace millrace {

struct SampleRequest {
  std::string workload;
  std::vector<std::string> params;
  std::size_t samples = 1;  // The plain run counts as one.
  std::size_t at_once = 1;  // 0 means one for each processor.
};

// The disturbed runs of `--samples`. Each has its own phase of DRAM's refresh and its own base
// addresses of the tensors in DRAM, which no designer controls.
class DisturbedRuns {
 public:
  // Runs them in child processes, so it must come before this process simulates.
  DisturbedRuns(const Config& config, const SampleRequest& request);

  // Gives the plain run its `spread`, unless it is the only sample. Throws if a sample failed: by
  // then, the plain run has reported whatever is wrong with the input.
  void add_spread_to(Result& plain);

 private:
  void add(const std::string& figures);

  Spread spread_;
  std::string failure_;
};

}  // namespace millrace
