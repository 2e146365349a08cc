#pragma once

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/onnx/graph/model.hpp"

namespace millrace::onnx {

// Marks the graph's inputs that are weights without values, and not data for each iteration.
void find_weights(Graph& graph, GivenParams& params, WorkloadInfo& info);
// Puts the batch of an input on its second axis if a time-major recurrent node takes it so.
void find_batch_axes(Graph& graph);
// Makes an input channels-last if it reaches a convolution or a pool with its layout unchanged.
void choose_layouts(Graph& graph);

}  // namespace millrace::onnx
