#include "sim/frontend/onnx/operators/operators.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace::onnx {
namespace {

Dims to_integers(const Numbers& numbers) {
  Dims list(numbers.size());
  std::ranges::transform(numbers, list.begin(), to_integer);
  return list;
}

OperatorTable make_table() {
  OperatorTable table;
  for (const auto add :
       {add_attention_operators, add_constant_operators, add_deeploy_operators,
        add_elementwise_operators, add_index_operators, add_matrix_operators, add_norm_operators,
        add_quantised_operators, add_recurrent_operators, add_reduce_operators,
        add_resize_operators, add_runtime_attention, add_shape_operators, add_window_operators}) {
    add(table);
  }
  return table;
}

// These operators have the standard's names, but other layouts or operands.
bool differs_from_standard(const GraphNode& node) {
  return node.domain == "com.microsoft.nchwc" || node.domain == "com.ms.internal.nhwc" ||
         (node.domain == "com.microsoft" &&
          (node.type == "Attention" || node.type == "RotaryEmbedding"));
}

}  // namespace

const Value& Call::input(std::size_t i) const {
  if (!has_input(i)) refuse("it needs an input {}, counted from 0", i);
  const auto found = values_.find(node.inputs[i]);
  if (found == values_.end()) refuse("nothing gives its input '{}'", node.inputs[i]);
  return found->second;
}

ValueList Call::inputs(std::size_t begin, std::size_t end) const {
  ValueList list;
  for (std::size_t i = begin; i < std::min(end, node.inputs.size()); ++i) {
    if (has_input(i)) list.push_back(input(i));
  }
  if (begin == 0) input(0);
  return list;
}

const Numbers& Call::numbers(std::size_t i) const {
  const Value& value = input(i);
  if (value.numbers) return *value.numbers;
  refuse("it needs the values of '{}', which {}", node.inputs[i],
         value.is_constant() ? "are absent, or come from an operator that is not folded"
                             : "depend on the data; shapes must be known before the run");
}

Dims Call::integers(std::size_t i) const {
  return to_integers(numbers(i));
}

const Attribute* Call::find(std::string_view attribute) const {
  const auto found = node.attributes.find(attribute);
  return found == node.attributes.end() ? nullptr : &found->second;
}

std::int64_t Call::integer(std::string_view attribute,
                           std::optional<std::int64_t> otherwise) const {
  const Dims given = list(attribute);
  if (given.empty() && !otherwise) refuse("it needs the attribute '{}'", attribute);
  return given.empty() ? *otherwise : given[0];
}

double Call::number(std::string_view attribute, double otherwise) const {
  const Attribute* given = find(attribute);
  return given && !given->numbers.empty() ? given->numbers[0] : otherwise;
}

std::string Call::text(std::string_view attribute, const std::string& otherwise) const {
  const Attribute* given = find(attribute);
  return given && !given->text.empty() ? given->text : otherwise;
}

std::string Call::choice(std::string_view attribute, const std::vector<std::string>& names) const {
  std::string given = text(attribute, names[0]);
  if (std::ranges::count(names, given) == 0) {
    refuse("'{}' is '{}'; expected one of {}", attribute, given, fmt::join(names, ", "));
  }
  return given;
}

Dims Call::list(std::string_view attribute, const Dims& otherwise) const {
  const Attribute* given = find(attribute);
  return given && !given->numbers.empty() ? to_integers(given->numbers) : otherwise;
}

Dims Call::list_or_input(std::string_view attribute, std::size_t i) const {
  return has_input(i) ? integers(i) : list(attribute);
}

std::size_t Call::axis(std::optional<std::int64_t> otherwise) const {
  return axis_in(integer("axis", otherwise), input(0).rank());
}

const OperatorTable& operator_table() {
  static const OperatorTable table = make_table();
  return table;
}

std::string operator_key(const GraphNode& node) {
  return differs_from_standard(node) ? node.domain + '.' + node.type : node.type;
}

const Operator* find_operator(const GraphNode& node) {
  const OperatorTable& table = operator_table();
  const auto found = table.find(operator_key(node));
  return found == table.end() ? nullptr : &found->second;
}

Value lower_as(const std::string& type, const Call& call, const ValueList& inputs) {
  GraphNode node{.type = type, .attributes = call.node.attributes};
  ValueMap values;
  for (const Value& input : inputs) {
    values[node.inputs.emplace_back(std::to_string(values.size()))] = input;
  }
  return operator_table().at(type).lower(Call(call.builder, node, call.opset, values)).at(0);
}

}  // namespace millrace::onnx
