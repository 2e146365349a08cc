#pragma once

#include <ostream>
#include <vector>

#include "sim/config/config.hpp"
#include "sim/study/bench_point.hpp"

namespace millrace {

std::string summary_of(const std::vector<BenchResult>& results);
void write_json(std::ostream& out, const Config& config, const std::vector<BenchResult>& results);
void write_csv(std::ostream& out, const std::vector<BenchResult>& results);

}  // namespace millrace
