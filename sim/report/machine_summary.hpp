#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/machine/sizing/shortfalls.hpp"

namespace millrace {

// Returns a table of a machine's parts and their peak rates, for the terminal.
std::string summary_of(const Config& config);

// Names the worst of these limits, if there are any.
std::optional<std::string> shortfall_warning(const std::vector<Shortfall>& all);

}  // namespace millrace
