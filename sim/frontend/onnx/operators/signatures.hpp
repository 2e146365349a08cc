#pragma once

#include "sim/frontend/onnx/graph/model.hpp"

// Refuses any attribute or input that the operator's lowering does not account for, since it might
// change the work.
namespace millrace::onnx {

void check_signature(const GraphNode& node);
// Returns the most inputs that an operator takes.
std::size_t most_inputs(const std::string& type);

}  // namespace millrace::onnx
