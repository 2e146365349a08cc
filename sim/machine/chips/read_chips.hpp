#pragma once

#include "sim/machine/block_reader.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Reads `chips` and `interconnect`, once the config has its fabric, its memories and its host.
void read_chips(const Node& root, Config& config, BlockReader& reader);

}  // namespace millrace
