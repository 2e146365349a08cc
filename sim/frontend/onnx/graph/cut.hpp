#pragma once

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/onnx/value.hpp"

// These functions apply the parameters that choose a part of a graph.
namespace millrace::onnx {

// Turns each input of one element that a parameter gives into a constant, which decides any `If`.
void fix_given_inputs(Graph& graph, GivenParams& params, WorkloadInfo& info);

// Ends the graph at the tensors that `to` names, and starts it at those of `from`. Returns those of
// the latter whose shapes are neither given nor declared, and which are therefore not yet cut.
std::vector<std::string> cut_graph(Graph& graph, GivenParams& params, WorkloadInfo& info);

// Starts the graph at these tensors, whose shapes have been inferred.
void start_graph_at(Graph& graph, const std::vector<std::string>& names, const ValueMap& values);

}  // namespace millrace::onnx
