#pragma once

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/onnx/graph/model.hpp"

namespace millrace::onnx {

// A change from the batch that a file was saved for to the batch that is to run.
struct BatchChange {
  std::int64_t from;
  std::int64_t to;
};

// Gives each open dimension of the inputs its extent. Where the batch is not among them, but the
// parameter `batch` asks for another than the file's, it returns that change.
std::optional<BatchChange> resolve_symbols(Graph& graph, GivenParams& params, WorkloadInfo& info);
// Changes the batch of the inputs that have it as a number.
void change_batch(Graph& graph, const BatchChange& change);

}  // namespace millrace::onnx
