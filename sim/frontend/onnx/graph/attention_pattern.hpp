#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Turns each attention that is written out into an Attention, with the name of its last MatMul.
void recognise_attention(Graph& graph, std::int64_t opset, const ValueMap& values);
// Has each Attention lowered to products and a softmax.
void keep_attention_apart(Graph& graph);

}  // namespace millrace::onnx
