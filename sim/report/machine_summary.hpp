#pragma once

#include <optional>
#include <string>

#include "sim/machine/config.hpp"

namespace millrace {

// Returns a table of a machine's parts and their peak rates, for the terminal.
std::string summary_of(const Config& config);

// Names the worst of the inner widths and queues that keep the machine under its peaks, if any.
std::optional<std::string> shortfall_warning(const Config& config);

}  // namespace millrace
