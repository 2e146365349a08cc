#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Makes one node of a function that was written out, and folds batch norms and pads into their
// neighbours. `values` has the shapes and the constants of the graph as it is.
void simplify(Graph& graph, const ValueMap& values);

}  // namespace millrace::onnx
