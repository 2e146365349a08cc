#pragma once

#include <map>
#include <set>
#include <string>

#include "models/kit/base/units.hpp"
#include "sim/study/sweep/job.hpp"

namespace millrace {

// By default, the stamps of an address trace count DRAM cycles and a request is a burst. This
// refuses a study whose points differ in those, since each point would be offered another load.
class TraceLoads {
 public:
  // Throws an InputError that names the parameters to give.
  void add(const Job& job, const Config& config);

 private:
  // For each workload, these hold the values of the first point that takes them from its DRAM.
  std::map<std::string, Time> periods_;
  std::map<std::string, Bytes> bursts_;
  std::set<std::string> checked_;
};

}  // namespace millrace
