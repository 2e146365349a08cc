#pragma once

#include "models/core/core_params.hpp"
#include "sim/machine/block_reader.hpp"

namespace millrace {

// Reads the `cores` block, with its overrides. Returns the cores' common clock in `clock`.
std::vector<CoreParams> read_cores(const Node& root, BlockReader& reader, Clock& clock);

// Reads the `dma` block, which has the defaults of every DMA engine. The engine runs at `clock`
// unless the block gives another.
DmaParams dma_defaults(const Node& root, Clock clock);

// Fails unless the block's key can be the name of an engine or a memory.
void check_block_name(const Node& block, const Keys& reserved);

// Lists the operations that `accepts.ops` and `compile.untiled` may name.
std::vector<std::string> operation_names();

}  // namespace millrace
