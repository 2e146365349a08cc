#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// A table of the chips of a run, in which those that were simulated as one share a row. It is empty
// for one chip.
std::string chip_summary(const Result& result);

}  // namespace millrace
