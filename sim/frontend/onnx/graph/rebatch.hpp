#pragma once

#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// Changes the batch of a graph that was exported with a fixed batch, which its constants hold too.
class Rebatcher {
 public:
  // `saved` has the graph's values at the batch `from`.
  Rebatcher(Graph& graph, ValueMap saved, std::int64_t from, std::int64_t to)
      : graph_(graph), saved_(std::move(saved)), from_(from), to_(to) {}

  // Replaces the node's constants that hold the batch. Call it before the node is lowered.
  void adapt(GraphNode& node, ValueMap& values);
  // Tracks the batch into the node's outputs. Call it after the node is lowered.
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
  // For a value whose batch is merged into a larger axis, this is the extent outside the batch
  // there.
  std::map<std::string, std::int64_t> outside_;
};

}  // namespace millrace::onnx
