#pragma once

#include "sim/frontend/network.hpp"

namespace millrace {

// Adds named operations to a network, and declares their results.
class LayerBuilder {
 public:
  LayerBuilder(Network& network, std::string where, DataType dtype)
      : network_(network), where_(std::move(where)), dtype_(dtype) {}

  const std::string& where() const { return where_; }

  View declare(const std::string& name, const Shape& shape, DataType dtype, Role role);
  // Declares a temporary in the activations' type.
  View temporary(const std::string& name, const Shape& shape);
  View weights(const std::string& name, const Shape& shape);
  View indices(const std::string& name, const Shape& shape, Role role, Values values);
  View reshape(const View& view, const Shape& shape);

  // Adds an operation and returns its output. Operations of one name share a row of the result.
  View add(const std::string& name, Action action);
  // Applies a vector function. Without `to`, it writes a new temporary of the first input's shape.
  View apply(const std::string& name, std::string_view function, std::vector<View> inputs,
             const View& to = {});
  // Returns `view` itself if it already has that type.
  View cast(const std::string& name, const View& view, DataType dtype);
  View gather(const std::string& name, const View& table, const View& indices);

 private:
  Network& network_;
  std::string where_;
  DataType dtype_;
  std::unordered_set<std::string> rows_;
};

}  // namespace millrace
