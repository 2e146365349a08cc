#pragma once

#include <unordered_map>

#include "sim/frontend/onnx/graph/model.hpp"

// These rewrites of a graph need no shapes.
namespace millrace::onnx {

// Replaces each call of a local function by its body.
void inline_functions(Model& model);
// Returns the nodes of `body`, renamed to replace `node`. `names` maps its inputs to outer names.
std::vector<GraphNode> inlined(const Graph& body, const GraphNode& node,
                               std::map<std::string, std::string> names = {});
// Gives each node a name of its own.
void name_nodes(Graph& graph);
// Puts each node after those that it reads, and otherwise keeps their order.
void sort_nodes(Graph& graph);
void remove_unused_nodes(Graph& graph);

// Returns the node's inputs, and the outer values that its subgraphs read.
std::vector<std::string> all_inputs(const GraphNode& node);

GraphNode constant_node(const std::string& output, const Constant& constant);

// Indexes the producer and the consumers of each value. It points into the graph's nodes.
class UseDef {
 public:
  explicit UseDef(Graph& graph);

  GraphNode* writer(const std::string& value) const;
  // A null reader means that the value is an output of the graph.
  const std::vector<GraphNode*>& readers(const std::string& value) const;

 private:
  std::unordered_map<std::string, GraphNode*> writers_;
  std::unordered_map<std::string, std::vector<GraphNode*>> readers_;
};

}  // namespace millrace::onnx
