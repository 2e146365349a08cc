#pragma once

#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/study/bench_point.hpp"

namespace millrace {

// Returns the points that `names` select, or all without names. A name is the start of an id, up to
// a slash: "peak", "peak/dram" or "peak/dram/read".
std::vector<BenchPoint> bench_points(const Config& config, const std::vector<std::string>& names);

// Runs `at_once` points at a time, or with 0 one for each processor.
std::vector<BenchResult> run_bench(const Config& config, const std::vector<BenchPoint>& points,
                                   std::size_t at_once = 0);

}  // namespace millrace
