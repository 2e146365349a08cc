#pragma once

#include "sim/machine/config.hpp"
#include "sim/result/result.hpp"

namespace millrace::test {

// A line for each figure of result.json that the machine could not have reached, or that
// contradicts another.
std::string broken_bounds(const Config& config, const Result& result);

}  // namespace millrace::test
