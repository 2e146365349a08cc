#pragma once

#include <string>
#include <vector>

#include "sim/result/study/bench_point.hpp"

namespace millrace {

// Sums up the memory system in a few lines, from those of the points that were run.
std::string memory_picture(const std::vector<BenchResult>& results);

// Returns what limited a point, such as "fabric: bandwidth".
std::string limit_text(const BenchFigures& figures);

}  // namespace millrace
