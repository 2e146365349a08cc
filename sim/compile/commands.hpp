#pragma once

#include "models/core/engine_model.hpp"
#include "models/dma/descriptor.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// What a DMA engine is told for a copy, or for a gather or scatter without pooling.
Descriptor descriptor_of(const Operation& op, IndexValues indices);

// What an engine is told for a compute operation. A matrix engine's leaves out the fused steps.
Work work_of(const Operation& op);

// The fused steps of a matrix operation but for the first few, as a vector operation on its result.
Operation fused_part_of(const Operation& op, std::size_t skipped = 0);

// Those from position `first` on.
IndexValues indices_from(const IndexValues& all, std::uint64_t first);

}  // namespace millrace
