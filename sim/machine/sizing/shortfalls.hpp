#pragma once

#include <string>
#include <vector>

namespace millrace {

struct Config;

// An inner width or queue that keeps a machine under one of its own peaks.
struct Shortfall {
  std::string key;
  std::string value;   // The key has this value.
  std::string enough;  // This value would do, written as --set takes it.
  std::string peak;    // This names the part whose peak it holds back most.
  double share;        // It allows about this share of that peak, if all else is ample.
};

// Compares rates, and bytes in flight with latencies, without simulating. The worst comes first.
std::vector<Shortfall> shortfalls_of(const Config& config);

// Leaves out those that are no worse than in the preset under the config `name`. A preset's limits
// are those of its chip, and no oversight.
std::vector<Shortfall> shortfalls_beyond_preset(const Config& config, const std::string& name);

}  // namespace millrace
