#pragma once

#include <unordered_map>

#include "sim/frontend/onnx/graph/model.hpp"

// Rewrites of a graph that need no shapes.
namespace millrace::onnx {

// Replaces each call of a local function by its body.
void inline_functions(Model& model);
// `body` in the place of `node`, whose outputs it makes. `names` says what its inputs are outside.
std::vector<GraphNode> inlined(const Graph& body, const GraphNode& node,
                               std::map<std::string, std::string> names = {});
// Gives each node a name of its own.
void name_nodes(Graph& graph);
// Puts each node after those that it reads, and otherwise keeps their order.
void sort_nodes(Graph& graph);
void remove_unused_nodes(Graph& graph);

GraphNode constant_node(const std::string& output, const Constant& constant);

// Who writes and who reads each value. It points into the graph's nodes.
class Links {
 public:
  explicit Links(Graph& graph);

  GraphNode* writer(const std::string& value) const;
  // A null among them stands for the graph's outputs.
  const std::vector<GraphNode*>& readers(const std::string& value) const;

 private:
  std::unordered_map<std::string, GraphNode*> writers_;
  std::unordered_map<std::string, std::vector<GraphNode*>> readers_;
};

}  // namespace millrace::onnx
