#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Carries another batch through a graph that was saved for one, and so has it in its constants.
class Rebatcher {
 public:
  // `saved` has the graph's values at the batch `from`.
  Rebatcher(Graph& graph, ValueMap saved, std::int64_t from, std::int64_t to)
      : graph_(graph), saved_(std::move(saved)), from_(from), to_(to) {}

  // Before a node is lowered: replaces those of its constants that hold the batch.
  void adapt(GraphNode& node, ValueMap& values);
  // After it is.
  void follow(const GraphNode& node, const ValueMap& values);

 private:
  std::optional<std::size_t> batch_axis(const std::string& name, const ValueMap& values) const;
  bool is_as_saved(const std::string& name, const ValueMap& values) const;
  void adapt_reshape(GraphNode& node, std::size_t axis, ValueMap& values);
  void adapt_operands(GraphNode& node, const std::string& data, std::size_t axis, ValueMap& values);
  void replace(GraphNode& node, std::size_t input, const Value& value, ValueMap& values);

  Graph& graph_;
  ValueMap saved_;
  std::int64_t from_;
  std::int64_t to_;
  // Where the batch is merged with others into one axis: the extent of what lies outside it there.
  std::map<std::string, std::int64_t> outside_;
};

}  // namespace millrace::onnx
