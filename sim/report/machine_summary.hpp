#pragma once

#include "sim/machine/config.hpp"

namespace millrace {

// Returns a table of a machine's parts and their peak rates, for the terminal.
std::string summary_of(const Config& config);

}  // namespace millrace
