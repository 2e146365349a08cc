#pragma once

#include "models/core/core_params.hpp"
#include "sim/machine/block_reader.hpp"

namespace millrace {

// The `cores` block, with its overrides. Returns the cores' common clock in `clock`.
std::vector<CoreParams> read_cores(const Node& root, BlockReader& reader, Clock& clock);

// What the `dma` block gives an engine that would otherwise run at `clock`.
DmaParams dma_defaults(const Node& root, Clock clock);

// Fails unless the block's key can be the name of an engine or a memory.
void check_block_name(const Node& block, const Keys& reserved);

// As `accepts.ops` and `compile.untiled` name them.
std::vector<std::string> operation_names();

}  // namespace millrace
