#pragma once

#include <ostream>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/study/bench_point.hpp"

namespace millrace {

// The summary opens with a picture of the memory system, and then lists every point.
std::string summary_of(const Config& config, const std::vector<BenchResult>& results);
void write_json(std::ostream& out, const Config& config, const std::vector<BenchResult>& results);
void write_csv(std::ostream& out, const std::vector<BenchResult>& results);

}  // namespace millrace
