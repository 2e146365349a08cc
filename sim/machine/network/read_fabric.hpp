#pragma once

#include "sim/machine/block_reader.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Reads the keys of the block `fabric`, but for its `nodes`.
FabricParams read_fabric(const Node& block, Clock clock, BlockReader& reader);

// Reads `nodes`, once the config has all its endpoints. For a network it settles the size of the
// grid, places what is not listed, and gives each on-chip memory a port for each of its slices.
void read_nodes(const Node& block, Config& config, BlockReader& reader);

}  // namespace millrace
