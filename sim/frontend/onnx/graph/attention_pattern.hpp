#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Turns the last MatMul of each attention that is written out into an Attention. The nodes before
// it are then unused.
void recognise_attention(Graph& graph, std::int64_t opset, const ValueMap& values);

}  // namespace millrace::onnx
