#pragma once

#include "sim/frontend/onnx/builder.hpp"
#include "sim/frontend/onnx/graph/rebatch.hpp"

namespace millrace::onnx {

// Adds the graph's operations to the builder's network, and returns the value on each edge.
// In the graph, each If is replaced by the branch that it takes.
ValueMap lower_graph(Model& model, const std::string& file, Builder& builder,
                     Rebatcher* rebatcher = nullptr);

}  // namespace millrace::onnx
