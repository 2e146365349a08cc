#pragma once

#include "sim/ir/operation.hpp"

namespace millrace {

// Fails unless the operands' shapes and types go together.
void check_operation(const Operation& op);

// Fails if the output lies over an input: tiles and packets run in any order, so only an element
// may be replaced by its own result. The tensors must have been placed.
void check_overlap(const Operation& op);

}  // namespace millrace
