#pragma once

#include "sim/frontend/onnx/compute.hpp"

namespace millrace::onnx {

// A node with the values of its inputs.
class Call {
 public:
  Call(Builder& target, const GraphNode& source, std::int64_t version, const ValueMap& values)
      : builder(target), node(source), opset(version), values_(values) {}

  bool has_input(std::size_t i) const { return !node.input(i).empty(); }
  const Value& input(std::size_t i) const;
  // Returns the inputs that are given, from index `begin` to before `end`.
  ValueList inputs(std::size_t begin = 0, std::size_t end = SIZE_MAX) const;
  bool wants_output(std::size_t i) const {
    return i < node.outputs.size() && !node.outputs[i].empty();
  }
  // Refuses an input that is not known before the run.
  const Numbers& numbers(std::size_t i) const;
  Dims integers(std::size_t i) const;

  const Attribute* find(std::string_view attribute) const;
  std::int64_t integer(std::string_view attribute,
                       std::optional<std::int64_t> otherwise = {}) const;
  double number(std::string_view attribute, double otherwise) const;
  std::string text(std::string_view attribute, const std::string& otherwise = "") const;
  // Returns a text attribute that must be one of `names`. The first name is its default.
  std::string choice(std::string_view attribute, const std::vector<std::string>& names) const;
  Dims list(std::string_view attribute, const Dims& otherwise = {}) const;
  // Returns a list that is an attribute in older opsets, and input `i` in later ones.
  Dims list_or_input(std::string_view attribute, std::size_t i) const;
  // Returns the attribute `axis`, as an axis of the first input.
  std::size_t axis(std::optional<std::int64_t> otherwise = {}) const;

  Builder& builder;
  const GraphNode& node;
  std::int64_t opset;

 private:
  const ValueMap& values_;
};

// This attribute hands a convolution or a pool the pads of a Pad that was folded into it.
inline constexpr std::string_view folded_pads = "folded pads";

// Marks a Reshape or a Flatten whose readers' weights can take its features in any order.
inline constexpr std::string_view any_order = "any order";

// These mark an Attention that was found written out, one whose keys are [..., head size, keys],
// and one whose result is next transposed to have its tokens before its heads.
inline constexpr std::string_view written_out = "written out";
inline constexpr std::string_view transposed_keys = "transposed keys";
inline constexpr std::string_view tokens_first = "tokens first";
// This marks an Attention that is not to become one operation.
inline constexpr std::string_view step_by_step = "step by step";

using Lowering = std::function<ValueList(const Call&)>;

// Says what an operator needs of the layout of the graph inputs that reach it.
enum class Layout {
  any,
  kept,     // The result has its operand's layout.
  spatial,  // The first operand should be channels-last.
};
enum class Arithmetic {
  any,
  quantised,
  integers_as_floats,  // Only Deeploy's integer networks have such operators.
};

struct Operator {
  Lowering lower;
  Layout layout = Layout::any;
  Dims weights;  // The inputs at these indices are usually weights.
  Arithmetic arithmetic = Arithmetic::any;
};

// The key is the node's type without its domain, since tools put the same operator into several.
// Only one that differs from the standard's of that name has its domain in front.
std::string operator_key(const GraphNode& node);
using OperatorTable = std::map<std::string, Operator>;
const OperatorTable& operator_table();
// Returns null for an operator that is not modelled.
const Operator* find_operator(const GraphNode& node);

void add_attention_operators(OperatorTable& table);
void add_constant_operators(OperatorTable& table);
void add_deeploy_operators(OperatorTable& table);
void add_elementwise_operators(OperatorTable& table);
void add_index_operators(OperatorTable& table);
void add_matrix_operators(OperatorTable& table);
void add_norm_operators(OperatorTable& table);
void add_quantised_operators(OperatorTable& table);
void add_recurrent_operators(OperatorTable& table);
void add_reduce_operators(OperatorTable& table);
void add_resize_operators(OperatorTable& table);
void add_runtime_attention(OperatorTable& table);
void add_shape_operators(OperatorTable& table);
void add_window_operators(OperatorTable& table);

// Lowers the operator `type` on `inputs` with the attributes of `call`, and returns its first
// result.
Value lower_as(const std::string& type, const Call& call, const ValueList& inputs);

}  // namespace millrace::onnx
