#pragma once

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/onnx/graph/model.hpp"

namespace millrace::onnx {

// Tells the inputs that are weights without values from those that come in each iteration.
void find_weights(Graph& graph, GivenParams& params, WorkloadInfo& info);
// Marks the inputs that reach a convolution or a pool as they are.
void choose_layouts(Graph& graph);

}  // namespace millrace::onnx
