#include "sim/frontend/onnx/graph/rebatch.hpp"

#include <algorithm>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {

std::optional<std::size_t> Rebatcher::batch_axis(const std::string& name,
                                                 const ValueMap& values) const {
  const auto before = saved_.find(name);
  const auto now = values.find(name);
  if (before == saved_.end() || now == values.end()) return std::nullopt;
  const Dims& dims = before->second.dims;
  const auto at = std::ranges::mismatch(dims, now->second.dims).in1;
  if (at == dims.end() || dims.size() != now->second.rank()) return std::nullopt;
  return at - dims.begin();
}

bool Rebatcher::is_as_saved(const std::string& name, const ValueMap& values) const {
  if (!saved_.contains(name) || !values.contains(name)) return false;
  const Value& before = saved_.at(name);
  const Value& now = values.at(name);
  return now.is_constant() && now.dims == before.dims &&
         (!now.numbers || !before.numbers || *now.numbers == *before.numbers);
}

void Rebatcher::replace(GraphNode& node, std::size_t input, const Value& value, ValueMap& values) {
  const std::string name = fmt::format("{} for {}", node.inputs[input], node.name);
  graph_.constants[name] = {value.dims, value.dtype, value.numbers};
  values[name] = value;
  node.inputs[input] = name;
}

void Rebatcher::adapt_reshape(GraphNode& node, std::size_t axis, ValueMap& values) {
  const std::string& data = node.inputs[0];
  const std::int64_t outside =
      count_of(part(saved_.at(data).dims, 0, axis)) * outside_.try_emplace(data, 1).first->second;
  Dims dims = saved_.at(node.outputs[0]).dims;
  if (dims.empty()) dims = {1};
  // A batch of 1 cannot be told by its extent. It is taken as the first 1 at its place, or else as
  // merged into the next axis, unless that is the last of several, which holds the features.
  std::size_t to = 0;
  const auto before = [&](std::size_t end) { return count_of(part(dims, 0, end)); };
  while (to + 1 < dims.size() && before(to + 1) <= outside &&
         (before(to) != outside || dims[to] != from_)) {
    ++to;
  }
  if (to > 0 && to + 1 == dims.size() && from_ == 1 && before(to) == outside && dims[to] > 1) --to;
  outside_[node.outputs[0]] = outside / std::max<std::int64_t>(before(to), 1);
  dims[to] = count_of({dims[to], to_}) / from_;
  if (is_as_saved(node.inputs[1], values)) replace(node, 1, integers(dims), values);
}

void Rebatcher::adapt_operands(GraphNode& node, const std::string& data, std::size_t axis,
                               ValueMap& values) {
  const Dims before = saved_.at(data).dims;
  const std::int64_t extent = values.at(data).dims[axis];
  const std::size_t from_end = before.size() - axis;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!is_as_saved(node.inputs[i], values)) continue;
    const Value& given = values.at(node.inputs[i]);
    const bool is_shape = (node.type == "Resize" && i == 3) || (node.type == "Expand" && i == 1);
    Dims dims = given.dims;
    if (is_shape && given.numbers) {
      dims.resize(given.numbers->size());
      std::ranges::transform(*given.numbers, dims.begin(), to_integer);
    }
    if (dims.size() < from_end || dims[dims.size() - from_end] != before[axis]) continue;
    dims[dims.size() - from_end] = extent;
    if (is_shape) {
      replace(node, i, integers(dims), values);
    } else if (node.is_recurrent()) {
      // Of its constants, only the initial states have a batch.
      if (i == 5 || i == 6) replace(node, i, constant(dims, given.stored), values);
    } else if (node.type == "Concat"
                   ? saved_.at(node.outputs[0]).dims[axis] == before[axis]
                   : before[axis] > 1 && given.rank() > 1 &&
                         (find_operator(node)->layout == Layout::kept || node.type == "Attention" ||
                          node.type == "RotaryEmbedding")) {
      replace(node, i, constant(dims, given.stored), values);
    }
  }
}

void Rebatcher::adapt(GraphNode& node, ValueMap& values) {
  if (!saved_.contains(node.outputs[0])) return;
  if (node.type == "Reshape") {
    if (const auto axis = batch_axis(node.input(0), values)) adapt_reshape(node, *axis, values);
    return;
  }
  for (const std::string& input : node.inputs) {
    if (const auto axis = batch_axis(input, values)) {
      adapt_operands(node, std::string(input), *axis, values);
      return;
    }
  }
}

void Rebatcher::follow(const GraphNode& node, const ValueMap& values) {
  const auto batch_extent = [&](const std::string& name) {
    const auto axis = batch_axis(name, values);
    return axis ? values.at(name).dims[*axis] : 0;
  };
  for (const std::string& output : node.outputs) {
    for (const std::string& input : node.inputs) {
      if (outside_.contains(input) && batch_extent(input) == batch_extent(output)) {
        outside_.try_emplace(output, outside_[input]);
      }
    }
  }
}

}  // namespace millrace::onnx
