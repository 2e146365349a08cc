#include "sim/frontend/onnx/graph/attention_pattern.hpp"

#include <algorithm>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/operators/attend.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Walks back from a MatMul that mixes values, over its softmax, to the MatMul that makes the
// scores.
class AttentionMatcher {
 public:
  AttentionMatcher(const UseDef& use_def, const ValueMap& values, std::int64_t opset)
      : use_def_(use_def), values_(values), opset_(opset) {}

  std::optional<GraphNode> match(const GraphNode& mix) {
    const GraphNode* const softmax = softmax_before(mix.input(0));
    if (softmax == nullptr) return std::nullopt;
    scores_ = values_.at(softmax->inputs[0]).dims;
    if (scores_.size() < 2 || scores_.size() > 4 || !is_along_keys(*softmax)) return std::nullopt;
    const std::optional<Scoring> scoring = scoring_of(softmax->inputs[0]);
    if (!scoring) return std::nullopt;

    GraphNode node{.name = mix.name, .type = "Attention", .outputs = mix.outputs};
    node.attributes[std::string(written_out)] = {};
    if (!take_operands(*scoring->product, mix, node)) return std::nullopt;
    node.inputs.insert(node.inputs.end(), scoring->masks.begin(), scoring->masks.end());
    if (scoring->is_causal) node.attributes["is_causal"].numbers = {1};
    if (scoring->is_capped) node.attributes["softcap"].numbers = {1};
    return node;
  }

 private:
  struct Scoring {
    const GraphNode* product;
    std::vector<std::string> masks;
    bool is_causal = false, is_capped = false;
  };

  // The node of that type that writes the value, unless more than so many nodes read it.
  const GraphNode* own_writer(const std::string& name, std::string_view type,
                              std::size_t readers = 1) const {
    const GraphNode* const node = use_def_.writer(name);
    return node != nullptr && node->type == type && use_def_.readers(name).size() <= readers
               ? node
               : nullptr;
  }

  bool is_scalar(const std::string& name) const {
    return values_.at(name).is_constant() && values_.at(name).count() == 1;
  }

  // A factor goes into the softmax's exponential.
  std::string unscaled(const std::string& name) const {
    for (const char* type : {"Mul", "Div"}) {
      const GraphNode* const node = own_writer(name, type);
      for (std::size_t i = 0; node != nullptr && i < (node->type == "Mul" ? 2U : 1U); ++i) {
        if (is_scalar(node->inputs[1 - i]) &&
            values_.at(node->inputs[i]).dims == values_.at(name).dims)
          return unscaled(node->inputs[i]);
      }
    }
    return name;
  }

  // PyTorch zeroes the rows that see no key with Where(IsNaN(p), 0, p).
  const GraphNode* softmax_before(const std::string& name) const {
    for (const char* type : {"Cast", "Dropout"}) {
      if (const GraphNode* const node = own_writer(name, type))
        return softmax_before(node->inputs[0]);
    }
    const GraphNode* const guard = own_writer(name, "Where");
    if (guard == nullptr) return own_writer(name, "Softmax");
    const GraphNode* const test = own_writer(guard->inputs[0], "IsNaN");
    return test != nullptr && test->inputs[0] == guard->inputs[2] &&
                   values_.at(guard->inputs[1]).is_constant()
               ? own_writer(guard->inputs[2], "Softmax", 2)
               : nullptr;
  }

  bool is_along_keys(const GraphNode& softmax) const {
    const auto axis = softmax.attributes.find("axis");
    if (axis == softmax.attributes.end()) return opset_ >= 13 || scores_.size() == 2;
    return axis_in(to_integer(axis->second.numbers.at(0)), scores_.size()) + 1 == scores_.size();
  }

  // Whether the mask is known, and `hides` just the keys after each query.
  bool is_causal(const std::string& name, auto hides) const {
    const Value& mask = values_.at(name);
    const Dims square = part(scores_, scores_.size() - 2);
    if (!mask.numbers || mask.rank() < 2 || part(mask.dims, mask.rank() - 2) != square ||
        square[0] > square[1])
      return false;
    for (std::int64_t i = 0; i < mask.count(); ++i) {
      const bool is_later = i % square[1] > i / square[1] % square[0] + square[1] - square[0];
      if (hides((*mask.numbers)[i]) != std::optional(is_later)) return false;
    }
    return true;
  }

  std::optional<Scoring> masked(const std::string& scores, const std::string& mask,
                                auto hides) const {
    std::optional<Scoring> scoring = scoring_of(scores);
    if (scoring && is_causal(mask, hides)) {
      scoring->is_causal = true;
    } else if (scoring) {
      scoring->masks.push_back(mask);
    }
    return scoring;
  }

  std::optional<Scoring> scoring_of(const std::string& scaled) const {
    const std::string name = unscaled(scaled);
    if (values_.at(name).dims != scores_ || values_.at(name).is_constant()) return std::nullopt;
    if (const GraphNode* const product = own_writer(name, "MatMul")) return Scoring{product};
    if (const GraphNode* const cast = own_writer(name, "Cast")) return scoring_of(cast->inputs[0]);
    if (const GraphNode* const cap = own_writer(name, "Tanh")) {
      std::optional<Scoring> scoring = scoring_of(cap->inputs[0]);
      if (!scoring || scoring->is_capped || scoring->is_causal || !scoring->masks.empty())
        return std::nullopt;
      scoring->is_capped = true;
      return scoring;
    }
    const GraphNode* const sum = own_writer(name, "Add");
    const GraphNode* const choice = own_writer(name, "Where");
    for (const std::size_t side : {0, 1}) {
      std::optional<Scoring> scoring;
      if (sum != nullptr) {
        scoring = masked(sum->inputs[side], sum->inputs[1 - side], [](double term) {
          // BERT's -10,000 is the mildest number in use for minus infinity.
          return term == 0 || term <= -1e4 ? std::optional(term != 0) : std::nullopt;
        });
      } else if (choice != nullptr && values_.at(choice->inputs[2 - side]).is_constant()) {
        scoring = masked(choice->inputs[1 + side], choice->inputs[0], [side](double condition) {
          return std::optional((condition != 0) == (side == 1));
        });
      }
      if (scoring) return scoring;
    }
    return std::nullopt;
  }

  // Exports repeat each KV head for its queries, by an Expand of [batch, heads, 1, tokens, size].
  std::optional<std::string> before_repeats(const std::string& name) const {
    const GraphNode* const merge = own_writer(name, "Reshape");
    const GraphNode* const repeat =
        merge != nullptr ? own_writer(merge->inputs[0], "Expand") : nullptr;
    if (repeat == nullptr) return std::nullopt;
    const Dims& from = values_.at(repeat->inputs[0]).dims;
    const Dims& to = values_.at(name).dims;
    const bool repeats_heads = from.size() == 5 && to.size() == 4 && from[0] == to[0] &&
                               from[2] == 1 && part(from, 3) == part(to, 2);
    return repeats_heads ? std::optional(repeat->inputs[0]) : std::nullopt;
  }

  bool take_operands(const GraphNode& product, const GraphNode& mix, GraphNode& node) const {
    node.inputs = {unscaled(product.inputs[0]), unscaled(product.inputs[1]), mix.inputs[1]};
    ValueList operands;
    for (const std::string& name : node.inputs) {
      if (values_.at(name).rank() != scores_.size()) return false;
      operands.push_back(with_rank(values_.at(name), 4));
    }
    const Dims& q = operands[0].dims;
    const Dims& k = operands[1].dims;
    if (!can_attend({operands[0], operands[1], operands[2]}) || k[1] != operands[2].dims[1] ||
        (k[1] != q[1] && k[1] != 1) || operands[1].is_constant() || operands[2].is_constant())
      return false;

    const GraphNode* const turn = own_writer(node.inputs[1], "Transpose");
    const bool only_turns = turn != nullptr && turn->attributes.contains("perm") &&
                            turn->attributes.at("perm").numbers == Numbers{0, 1, 3, 2};
    const auto keys = only_turns ? before_repeats(unscaled(turn->inputs[0])) : std::nullopt;
    const auto values = before_repeats(node.inputs[2]);
    if (keys && values && values_.at(*keys).dims[1] == values_.at(*values).dims[1]) {
      node.inputs = {node.inputs[0], *keys, *values};
    } else {
      node.attributes[std::string(transposed_keys)] = {};
    }
    return true;
  }

  const UseDef& use_def_;
  const ValueMap& values_;
  std::int64_t opset_;
  Dims scores_;
};

}  // namespace

void recognise_attention(Graph& graph, std::int64_t opset, const ValueMap& values) {
  const UseDef use_def(graph);
  for (GraphNode& node : graph.nodes) {
    if (node.type == "MatMul") {
      if (std::optional<GraphNode> whole = AttentionMatcher(use_def, values, opset).match(node))
        node = std::move(*whole);
    }
    if (node.type != "Attention") continue;
    const std::vector<GraphNode*>& readers = use_def.readers(node.outputs[0]);
    if (readers.size() == 1 && readers[0] != nullptr && readers[0]->type == "Transpose")
      node.attributes[std::string(tokens_first)] = {};
  }
  remove_unused_nodes(graph);
}

void keep_attention_apart(Graph& graph) {
  for (GraphNode& node : graph.nodes) {
    if (node.type == "Attention") node.attributes[std::string(step_by_step)] = {};
  }
}

}  // namespace millrace::onnx
