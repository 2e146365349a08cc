#pragma once

#include "sim/ir/task.hpp"

namespace millrace {

// What a DMA engine is told for a copy, a gather or a scatter.
Descriptor descriptor_of(const Task& task);

}  // namespace millrace
