#pragma once

#include "sim/frontend/onnx/graph/model.hpp"

// The attributes and inputs that each operator's lowering accounts for. Any other might change the
// work, so it is refused.
namespace millrace::onnx {

void check_signature(const GraphNode& node);
// The number of inputs that an operator takes at most.
std::size_t most_inputs(const std::string& type);

}  // namespace millrace::onnx
