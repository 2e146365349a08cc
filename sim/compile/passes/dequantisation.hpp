#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Where no engine takes a product's narrow operands, a vector engine first widens them. Large
// weights are widened a piece at a time, so that the wide copy stays on chip.
void dequantise_operands(Program& program, const PassContext& context);

}  // namespace millrace
