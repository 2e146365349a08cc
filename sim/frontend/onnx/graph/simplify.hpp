#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Fuses decomposed functions such as GELU into one node, and folds batch norms and pads into their
// neighbours. `values` has the shapes and the constants of the graph before these changes.
void simplify(Graph& graph, const ValueMap& values);

}  // namespace millrace::onnx
