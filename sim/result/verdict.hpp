#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// Returns "The bottleneck is DRAM, with 62% of ...", or an empty text if the run took no time.
std::string bottleneck_sentence(const Result& result);
// Returns a sentence such as "Energy: 4.62 mJ, or 9.15 W on average: DRAM 52%, ...".
std::string energy_sentence(const Result& result);

}  // namespace millrace
