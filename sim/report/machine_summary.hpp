#pragma once

#include "sim/machine/config.hpp"

namespace millrace {

// A machine's parts with their peak rates, for the terminal.
std::string summary_of(const Config& config);

}  // namespace millrace
