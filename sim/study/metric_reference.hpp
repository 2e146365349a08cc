#pragma once

#include <string>

#include "sim/result/metrics.hpp"

namespace millrace {

// Both simulate a small trace, so a process can call one of them, once, and run nothing after it.

// With the counters of every model; without those if the preset `generic` cannot be found.
std::vector<MetricGroup> every_metric();
// The page docs/reference/metrics.md.
std::string metric_reference();

}  // namespace millrace
