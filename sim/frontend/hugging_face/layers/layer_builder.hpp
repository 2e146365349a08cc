#pragma once

#include <unordered_map>

#include "sim/frontend/network.hpp"
#include "sim/ir/model_info.hpp"

namespace millrace {

using Steps = std::vector<FusedStep>;

inline FusedStep fused(std::string_view function, std::vector<View> inputs = {}) {
  return {find_vector_function(function), std::move(inputs)};
}

inline Steps operator+(Steps first, const Steps& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

// Adds named operations to a network, declares their results, and counts the model's figures.
class LayerBuilder {
 public:
  LayerBuilder(Network& network, std::string where, DataType dtype)
      : network_(network), where_(std::move(where)), dtype_(dtype) {}

  const std::string& where() const { return where_; }
  ModelInfo& model() { return model_; }
  const MemoryNeed& need() const { return network_.need(); }
  // Nothing will run, so fewer operations with the same MACs may stand for many, and indices need
  // no lists.
  bool only_counts() const { return !network_.keeps_all(); }
  void set_macs(long double macs);
  // Fails if a run cannot hold that much. `cure` names the parameters to lower.
  void check_room(const MemoryNeed& need, std::string_view cure) const;

  // The operations that follow belong to this iteration, and have rows of their own.
  void begin_step(std::uint64_t iteration);
  // The rows that follow count as this kind of layer.
  void begin_kind(std::string_view kind) { kind_ = kind; }
  // Operations share the row of this name, whatever their own, until the name is empty again.
  void share_row(std::string name) { shared_row_ = std::move(name); }
  // While this is set, operations are dropped, so that a part that does not run is still counted.
  void mute(bool is_muted) { is_muted_ = is_muted; }
  // The next operation waits for the row of this name.
  void order_next_after(std::string name) { awaited_ = std::move(name); }

  // Weights and state last from step to step, so their names always give the same tensors.
  View declare(const std::string& name, const Shape& shape, DataType dtype, Role role);
  // Declares a temporary in the activations' type.
  View temporary(const std::string& name, const Shape& shape);
  // Unlike scales, these weights count as parameters. By default they have the activations' type.
  View weights(const std::string& name, const Shape& shape, std::optional<DataType> dtype = {});
  View cache(const std::string& name, const Shape& shape, DataType dtype);
  View indices(const std::string& name, const Shape& shape, Role role, Values values);
  View reshape(const View& view, const Shape& shape);
  void make_output(const View& view) { network_.set_role(view.tensor().root(), Role::output); }

  // Adds an operation and returns its output. Operations of one name share a row of the result.
  View add(const std::string& name, Action action);
  // Applies a vector function. Without `to`, it writes a new temporary of the first input's shape.
  View apply(const std::string& name, std::string_view function, std::vector<View> inputs,
             const View& to = {}, Steps then = {});
  View copy(const std::string& name, const View& from, const View& to, Shape permutation = {});
  // Returns `view` itself if it already has that type.
  View cast(const std::string& name, const View& view, DataType dtype);
  View gather(const std::string& name, const View& table, const View& indices);
  // These count as the kind `communication`. A collective writes a new temporary of that shape.
  View collective(const std::string& name, const OpKind& kind, const View& from,
                  const Shape& shape);
  void send(const std::string& name, const View& from, std::size_t chip);
  View receive(const std::string& name, const View& to, std::size_t chip);

  // Turns [batch, tokens, heads, size] into [batch, heads, tokens, size], in `to` if that is given.
  View heads_first(const std::string& name, const View& heads, const View& to = {});

 private:
  View communicate(const std::string& name, Action action);

  Network& network_;
  std::string where_;
  DataType dtype_;
  ModelInfo model_;
  std::unordered_map<std::string, View> lasting_;
  std::uint64_t iteration_ = 0;
  std::unordered_set<std::string> rows_;
  std::string_view kind_;
  std::string shared_row_, last_row_, awaited_;
  bool is_muted_ = false;
};

}  // namespace millrace
