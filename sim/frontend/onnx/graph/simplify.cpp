#include "sim/frontend/onnx/graph/simplify.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "sim/frontend/onnx/graph/pattern.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

Pattern op(const std::string& type, std::vector<Pattern> operands) {
  return {Pattern::Kind::node, type, std::move(operands)};
}
Pattern any_of(std::vector<Pattern> choices) {
  return {Pattern::Kind::any_of, "", std::move(choices)};
}
Pattern scalar(std::optional<double> number = {}) {
  return {.kind = Pattern::Kind::scalar, .number = number};
}
Pattern operator+(const Pattern& a, const Pattern& b) {
  return op("Add", {a, b});
}
Pattern operator*(const Pattern& a, const Pattern& b) {
  return op("Mul", {a, b});
}
Pattern times(const Pattern& a, double factor) {
  return any_of({a * scalar(factor), op("Div", {a, scalar(1 / factor)})});
}
Pattern product(const Pattern& a, const Pattern& b, double factor) {
  return any_of({times(a * b, factor), times(a, factor) * b, a * times(b, factor)});
}

// Matches `a` divided by its root mean square.
Pattern normalised(const Pattern& a) {
  const Pattern square = any_of({op("Pow", {a, scalar(2)}), a * a});
  const Pattern root = op("Sqrt", {op("ReduceMean", {square}) + scalar()});
  return any_of(
      {op("Div", {a, root}), a * op("Reciprocal", {root}), a * op("Div", {scalar(1), root})});
}

struct Idiom {
  std::string type;
  Pattern pattern;
};

std::vector<Idiom> idioms() {
  const Pattern x{Pattern::Kind::variable, "x"};
  const Pattern scale{Pattern::Kind::constant, "scale"};
  const Pattern shift{Pattern::Kind::constant, "shift"};
  const Pattern cube = any_of({op("Pow", {x, scalar(3)}), x * (x * x)});
  const Pattern step = any_of({op("Erf", {times(x, 1 / std::numbers::sqrt2)}),
                               op("Tanh", {(x + cube * scalar()) * scalar()})});
  const Pattern layer = normalised(op("Sub", {x, op("ReduceMean", {x})}));
  const Pattern quant = op("Clip", {op("Round", {op("Div", {x, scalar()}) + scalar()})});
  return {
      {"Gelu", any_of({product(x, step + scalar(1), 0.5), x * op("Sigmoid", {times(x, 1.702)})})},
      {"Swish", x * op("Sigmoid", {x})},
      {"HardSwish",
       any_of({x * op("HardSigmoid", {x}), product(x, op("Clip", {x + scalar(3)}), 1.0 / 6)})},
      {"LayerNormalization", any_of({layer * scale + shift, layer * scale, layer})},
      {"RMSNormalization", any_of({normalised(x) * scale, normalised(x)})},
      {"Quant", quant}};
}

// Returns the first axis of a norm's means, or nothing unless they all run to the last axis.
std::optional<std::size_t> first_axis(const Match& match, const Dims& dims,
                                      const ValueMap& values) {
  std::optional<Dims> kept;
  for (const GraphNode* node : match.nodes) {
    if (node->type != "ReduceMean") continue;
    const Dims& mean = values.at(node->outputs[0]).dims;
    if (mean.size() != dims.size() || kept.value_or(mean) != mean) return std::nullopt;
    kept = mean;
  }
  const std::size_t axis = std::ranges::mismatch(*kept, dims).in1 - kept->begin();
  if (axis == dims.size() || count_of(part(*kept, axis)) != 1) return std::nullopt;
  return axis;
}

// Derives a Quant's bit width and sign from the Clip of a decomposed quantisation.
Attributes quant_attributes(const GraphNode& clip, const ValueMap& values) {
  const auto bound = [&](const std::string& name, std::size_t i) {
    const auto given = values.find(clip.input(i));
    const auto stated = clip.attributes.find(name);
    return given != values.end() && given->second.numbers ? *given->second.numbers
           : stated != clip.attributes.end()              ? stated->second.numbers
                                                          : Numbers{};
  };
  const Numbers low = bound("min", 1);
  const Numbers high = bound("max", 2);
  if (low.empty() || high.empty()) return {};
  return {{"bit_width", {.numbers = {std::ceil(std::log2(high[0] - low[0] + 1))}}},
          {"signed", {.numbers = {low[0] < 0 ? 1.0 : 0.0}}}};
}

bool replace(GraphNode& node, const Idiom& idiom, const Match& match, const ValueMap& values) {
  GraphNode single{.name = node.name,
                   .type = idiom.type,
                   .inputs = {match.values.at("x")},
                   .outputs = node.outputs};
  const Dims& dims = values.at(single.inputs[0]).dims;
  if (values.at(node.outputs[0]).dims != dims) return false;
  if (idiom.type.ends_with("Normalization")) {
    const std::optional<std::size_t> axis = first_axis(match, dims, values);
    if (!axis) return false;
    single.attributes["axis"].numbers = {static_cast<double>(*axis)};
  }
  if (idiom.type == "Quant") {
    single.attributes = quant_attributes(node, values);
    if (single.attributes.empty()) return false;
  }
  for (const char* name : {"scale", "shift"}) {
    if (match.values.contains(name)) single.inputs.push_back(match.values.at(name));
  }
  node = std::move(single);
  return true;
}

void recognise_idioms(Graph& graph, const ValueMap& values) {
  const UseDef use_def(graph);
  const std::vector<Idiom> known = idioms();
  std::set<const GraphNode*> absorbed;
  // The search runs backwards, so that the longest form is found first.
  for (GraphNode& node : std::views::reverse(graph.nodes)) {
    for (const Idiom& idiom : known) {
      if (absorbed.contains(&node)) break;
      const std::optional<Match> match =
          find_match(idiom.pattern, node.outputs[0], use_def, values);
      if (match && replace(node, idiom, *match, values)) {
        absorbed.insert(match->nodes.begin(), match->nodes.end());
      }
    }
  }
}

// (x - zero) * scale is a dequantisation only after a Quant; elsewhere it is plain arithmetic.
void recognise_dequantisations(Graph& graph, const ValueMap& values) {
  const UseDef use_def(graph);
  const Pattern dequant = op("Sub", {{Pattern::Kind::variable, "x"}, scalar()}) * scalar();
  for (GraphNode& node : graph.nodes) {
    const std::optional<Match> match = find_match(dequant, node.outputs[0], use_def, values);
    const GraphNode* source = match ? use_def.writer(match->values.at("x")) : nullptr;
    if (!source || source->type != "Quant") continue;
    node = {
        .name = node.name, .type = "Dequant", .inputs = source->outputs, .outputs = node.outputs};
  }
}

void fold_batch_norm(GraphNode& norm, const UseDef& use_def, const ValueMap& values) {
  GraphNode* layer = use_def.writer(norm.input(0));
  const bool is_by_channel = values.contains(norm.input(1)) && values.at(norm.input(1)).rank() == 1;
  if (!layer || use_def.readers(norm.input(0)).size() != 1 || !is_by_channel ||
      (layer->type != "Conv" && layer->type != "ConvTranspose" && layer->type != "Gemm") ||
      (layer->type == "Gemm" && values.at(norm.input(0)).rank() != 2)) {
    return;
  }
  for (const GraphNode* node : {layer, &norm}) {
    for (std::size_t i = 1; i < node->inputs.size(); ++i) {
      if (!node->inputs[i].empty() && !values.at(node->inputs[i]).is_constant()) return;
    }
  }
  layer->inputs.resize(3);
  if (layer->inputs[2].empty()) layer->inputs[2] = norm.input(2);
  layer->attributes.erase("beta");
  norm.type = "Identity";
  norm.inputs.resize(1);
}

void fold_pad(GraphNode& pad, const UseDef& use_def, const ValueMap& values) {
  const auto mode = pad.attributes.find("mode");
  if ((mode != pad.attributes.end() && mode->second.text != "constant") || !pad.input(3).empty())
    return;
  const Numbers& pads =
      pad.input(1).empty() ? pad.attributes["pads"].numbers : *values.at(pad.inputs[1]).numbers;
  Numbers spatial;
  for (std::size_t i = 0; i < pads.size(); ++i) {
    const std::size_t rank = pads.size() / 2;
    const bool is_spatial = i % rank >= 2;
    // A window pads only its last two axes.
    if (pads[i] < 0 || (pads[i] > 0 && (!is_spatial || i % rank + 2 < rank))) return;
    if (is_spatial) spatial.push_back(pads[i]);
  }
  static const std::set<std::string> sliding{
      "Conv", "ConvInteger", "QLinearConv", "RequantizedConv", "MaxPool", "AveragePool"};
  const auto can_pad = [&](const GraphNode* reader) {
    return reader && sliding.contains(reader->type) &&
           !reader->attributes.contains("channels_last") && reader->inputs[0] == pad.outputs[0] &&
           std::ranges::count(reader->inputs, pad.outputs[0]) == 1;
  };
  const std::vector<GraphNode*>& readers = use_def.readers(pad.outputs[0]);
  if (!std::ranges::all_of(readers, can_pad)) return;
  for (GraphNode* reader : readers) reader->attributes[std::string(folded_pads)].numbers = spatial;
  pad.type = "Identity";
  pad.inputs.resize(1);
}

// Returns whether the rows of `name` are only ever multiplied by constant matrices.
bool meets_only_weights(const std::string& name, const UseDef& use_def, const ValueMap& values) {
  static const std::set<std::string> products{"Gemm",  "MatMul",        "MatMulInteger",
                                              "QGemm", "QLinearMatMul", "RequantizedGemm"};
  static const std::set<std::string> passing{"Dropout", "Relu", "QuantizeLinear",
                                             "DequantizeLinear"};
  return std::ranges::all_of(use_def.readers(name), [&](const GraphNode* reader) {
    if (!reader) return false;
    for (const std::string& other : reader->inputs | std::views::drop(1)) {
      if (!other.empty() && !values.at(other).is_constant()) return false;
    }
    if (passing.contains(reader->type))
      return meets_only_weights(reader->outputs[0], use_def, values);
    const auto turned = reader->attributes.find("transA");
    return products.contains(reader->type) &&
           (turned == reader->attributes.end() || turned->second.numbers == Numbers{0});
  });
}

// A flatten before a classifier may keep the memory order, since permuting the weights is free.
void fold_flatten(GraphNode& node, const UseDef& use_def, const ValueMap& values) {
  const Dims& from = values.at(node.inputs[0]).dims;
  const Dims& to = values.at(node.outputs[0]).dims;
  if (from.size() > 2 && to.size() == 2 && to[0] == from[0] &&
      meets_only_weights(node.outputs[0], use_def, values)) {
    node.attributes[std::string(any_order)] = {};
  }
}

// A node that reads only the shape or the type of a value does not keep that value alive.
void drop_readers_of_shapes(Graph& graph, const ValueMap& values) {
  for (GraphNode& node : graph.nodes) {
    if (node.type == "Shape" || node.type == "Size" || node.type == "EyeLike" ||
        (node.type == "CastLike" && values.at(node.inputs[0]).is_constant())) {
      const Value& known = values.at(node.outputs[0]);
      if (known.stored != known.dtype || known.distinct_dims() != known.dims) continue;
      node = constant_node(node.outputs[0], {known.dims, known.dtype, known.numbers});
    }
  }
}

void bypass_identities(Graph& graph) {
  std::map<std::string, std::string> sources;
  for (GraphNode& node : graph.nodes) {
    for (std::string& input : node.inputs) {
      if (const auto found = sources.find(input); found != sources.end()) input = found->second;
    }
    if (node.type == "Identity") sources[node.outputs[0]] = node.inputs[0];
  }
}

}  // namespace

void simplify(Graph& graph, const ValueMap& values) {
  drop_readers_of_shapes(graph, values);
  bypass_identities(graph);
  remove_unused_nodes(graph);
  recognise_idioms(graph, values);
  recognise_dequantisations(graph, values);
  remove_unused_nodes(graph);
  const UseDef use_def(graph);
  for (GraphNode& node : graph.nodes) {
    if (node.type == "BatchNormalization") fold_batch_norm(node, use_def, values);
    if (node.type == "Pad") fold_pad(node, use_def, values);
    if (node.type == "Reshape" || node.type == "Flatten") fold_flatten(node, use_def, values);
  }
}

}  // namespace millrace::onnx
