#pragma once

#include <ostream>
#include <string>

#include "models/dram/dram_command.hpp"
#include "sim/result/result.hpp"

namespace millrace {

// Returns a table of the DRAM's channels, or an empty text if DRAM was not used.
std::string channel_summary(const Result& result);

// Writes a CSV header to `out`, and returns a log that adds a row for each command.
DramCommandLog csv_command_log(std::ostream& out, Time tck);

}  // namespace millrace
