#pragma once

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/onnx/graph/model.hpp"

namespace millrace::onnx {

// Marks the graph's inputs that are weights without values, and not data for each iteration.
void find_weights(Graph& graph, GivenParams& params, WorkloadInfo& info);
// Makes an input channels-last if it reaches a convolution or a pool with its layout unchanged.
void choose_layouts(Graph& graph);

}  // namespace millrace::onnx
