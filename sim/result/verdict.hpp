#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// "The bottleneck is DRAM, with 62% of the critical path ...". Empty for a run that took no time.
std::string bottleneck_sentence(const Result& result);
// "Energy: 4.62 mJ, or 9.15 W on average: DRAM 52%, ..."
std::string energy_sentence(const Result& result);
// Both sentences, for a terminal.
std::string verdict_summary(const Result& result);

}  // namespace millrace
