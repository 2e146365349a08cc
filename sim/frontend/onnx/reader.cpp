#include "sim/frontend/onnx/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/frontend/onnx/graph/attention_pattern.hpp"
#include "sim/frontend/onnx/graph/cut.hpp"
#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/graph/inputs.hpp"
#include "sim/frontend/onnx/graph/simplify.hpp"
#include "sim/frontend/onnx/graph/symbols.hpp"
#include "sim/frontend/onnx/lower.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"
#include "sim/frontend/onnx/operators/signatures.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace onnx {
namespace {

// Older opsets broadcast by other rules.
constexpr std::int64_t oldest_opset = 7;

// Returns whether `name` is an initialiser or a Constant with at most one axis longer than 1.
bool is_constant_list(const Graph& graph, const std::string& name) {
  const auto is_list = [](const Constant& contents) {
    return std::ranges::count_if(contents.dims, [](std::int64_t each) { return each > 1; }) < 2;
  };
  if (graph.constants.contains(name)) return is_list(graph.constants.at(name));
  return std::ranges::any_of(graph.nodes, [&](const GraphNode& node) {
    if (node.type != "Constant" || node.outputs != std::vector{name}) return false;
    const auto value = node.attributes.find("value");
    return value == node.attributes.end() || is_list(value->second.tensor.value_or(Constant{}));
  });
}

void check_signatures(const std::vector<GraphNode>& nodes) {
  for (const GraphNode& node : nodes) {
    if (!node.is_stand_in) check_signature(node);
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.graph) check_signatures(attribute.graph->nodes);
    }
  }
}

class Reader {
 public:
  Reader(const std::filesystem::path& file, const std::vector<std::string>& params)
      : file_(file.string()), params_(params), model_(load_model(file)) {
    info_.name = file.stem().string();
    info_.sha256 = model_.sha256;
  }

  std::unique_ptr<Workload> read() {
    fix_given_inputs(graph(), params_, info_);
    prepare_graph();
    map_operators(graph().nodes);
    refuse_unknown_operators();
    check_signatures(graph().nodes);
    choose_precision();
    if (const auto iterations = params_.count("iterations", 1, most_iterations)) {
      info_.iterations = *iterations;
    }
    info_.params["iterations"] = static_cast<long double>(info_.iterations);
    const bool fuses_attention =
        params_.choice("attention", {"fused", "separate"}).value_or(0) == 0;
    find_weights(graph(), params_, info_);
    find_batch_axes(graph());
    choose_layouts(graph());
    const ValueMap values = values_at_batch();
    simplify(graph(), values);
    if (fuses_attention) {
      recognise_attention(graph(), model_.opset, values);
    } else {
      info_.params["attention"] = std::string("separate");
      keep_attention_apart(graph());
    }

    auto network = std::make_unique<Network>();
    Builder builder(*network, precision_);
    lower_graph(model_, file_, builder);
    network->describe(info_);
    return network;
  }

 private:
  Graph& graph() { return model_.graph; }

  void prepare_graph() {
    if (model_.opset < oldest_opset) {
      refuse("it has opset {}; convert it to {} or later", model_.opset, oldest_opset);
    }
    if (graph().outputs.empty()) refuse("its graph has no outputs");
    inline_functions(model_);
    name_nodes(graph());
    sort_nodes(graph());
    late_starts_ = cut_graph(graph(), params_, info_);
    remove_unused_nodes(graph());
    for (GraphNode& node : graph().nodes) {
      // Deeploy leaves the loss out, and has the second output in its place.
      if (node.type == "SoftmaxCrossEntropyLoss" && node.outputs.size() == 1 &&
          graph().declared_ranks[node.outputs[0]] == 2 &&
          node.attributes["reduction"].text != "none") {
        node.outputs.insert(node.outputs.begin(), "");
      }
    }
  }

  void map_operators(std::vector<GraphNode>& nodes) {
    for (GraphNode& node : nodes) {
      if (node.type == "If") {
        map_branches(node);
      } else if (!find_operator(node) && !map_operator(node)) {
        ++unknown_[node.domain.empty() ? node.type
                                       : fmt::format("{} of {}", node.type, node.domain)];
      }
    }
  }

  void map_branches(GraphNode& node) {
    for (auto& [name, attribute] : node.attributes) {
      if (!attribute.graph) continue;
      Graph branch = *attribute.graph;
      map_operators(branch.nodes);
      attribute.graph = std::make_shared<Graph>(std::move(branch));
    }
  }

  bool map_operator(GraphNode& node) {
    const std::string key = "map." + node.type;
    const std::optional<Node> given = params_.find(key);
    if (!given) return false;
    std::vector<std::string_view> types;
    for (const auto& [type, known] : operator_table()) types.push_back(type);
    const std::string type(types[given->choice("operator", types)]);
    if (info_.params.emplace(key, type).second) {
      info_.warnings.push_back(printable(fmt::format("{} is simulated as {}", node.type, type)));
    }
    check_stand_in(node, type, *given);
    node.type = type;
    node.domain.clear();
    node.is_stand_in = true;
    return true;
  }

  // A stand-in may leave out the settings of a node, but not the work on its data or its matrices.
  void check_stand_in(const GraphNode& node, const std::string& type, const Node& given) {
    for (const auto& [name, attribute] : node.attributes) {
      if (!attribute.graph) continue;
      given.fail(printable(fmt::format("{} would not run the graph '{}' of {} '{}'", type, name,
                                       node.type, node.name)));
    }
    for (std::size_t i = most_inputs(type); i < node.inputs.size(); ++i) {
      if (node.inputs[i].empty() || is_constant_list(graph(), node.inputs[i])) continue;
      given.fail(printable(fmt::format("{} would not read the input '{}' of {} '{}'", type,
                                       node.inputs[i], node.type, node.name)));
    }
  }

  void refuse_unknown_operators() const {
    if (unknown_.empty()) return;
    std::vector<std::string> list;
    for (const auto& [type, count] : unknown_) {
      list.push_back(fmt::format("{} ({} node{})", type, count, count > 1 ? "s" : ""));
    }
    refuse("{} not modelled: {}; docs/reference/model-files.md lists those that are{}",
           list.size() > 1 ? "these operators are" : "this operator is", fmt::join(list, ", "),
           late_starts_.empty()
               ? ""
               : printable(fmt::format(". To leave out what comes before '{0}', give --param "
                                       "shape.{0}=1x3x224x224 or the like",
                                       late_starts_[0])));
  }

  void choose_precision() {
    const auto has_any = [&](Arithmetic kind) {
      return std::ranges::any_of(graph().nodes, [&](const GraphNode& node) {
        const Operator* known = find_operator(node);
        return known && known->arithmetic == kind;
      });
    };
    precision_.floats_are_integers = has_any(Arithmetic::integers_as_floats);
    if (precision_.floats_are_integers) precision_.for_floats = DataType::i8;
    const std::optional<DataType> dtype = params_.dtype("dtype");
    if (!dtype && model_.tensor_of_doubles && !precision_.floats_are_integers) {
      refuse(
          "'{}' holds 64-bit floats, which are not modelled; to simulate the network converted to "
          "another type, name it, as in --param dtype=f32",
          *model_.tensor_of_doubles);
    }
    if (!dtype) return;
    info_.params["dtype"] = std::string(info(*dtype).name);
    precision_.for_floats = dtype;
    if (precision_.floats_are_integers || has_any(Arithmetic::quantised)) {
      precision_.for_quantised = dtype;
    }
  }

  // Infers the shapes and the constants, by a lowering whose operations are thrown away.
  ValueMap infer_shapes(Rebatcher* rebatcher = nullptr) {
    Network scratch;
    Builder builder(scratch, {.floats_are_integers = precision_.floats_are_integers});
    return lower_graph(model_, file_, builder, rebatcher);
  }

  ValueMap values_at_batch() {
    const std::optional<BatchChange> change = resolve_symbols(graph(), params_, info_);
    if (!change) return after_late_cut(infer_shapes());
    Rebatcher rebatcher(graph(), infer_shapes(), change->from, change->to);
    change_batch(graph(), *change);
    return after_late_cut(infer_shapes(&rebatcher));
  }

  ValueMap after_late_cut(ValueMap values) {
    if (late_starts_.empty()) return values;
    start_graph_at(graph(), late_starts_, values);
    choose_layouts(graph());
    return infer_shapes();
  }

  std::string file_;
  GivenParams params_;
  Model model_;
  WorkloadInfo info_;
  Precision precision_;
  std::vector<std::string> late_starts_;  // The graph starts at these once their shapes are known.
  std::map<std::string, std::size_t> unknown_;
};

}  // namespace
}  // namespace onnx

std::unique_ptr<Workload> read_onnx(const std::filesystem::path& file,
                                    const std::vector<std::string>& params) {
  try {
    return onnx::Reader(file, params).read();
  } catch (const onnx::Refusal& refusal) {
    throw InputError(file.string(), printable(refusal.what()));
  }
}

}  // namespace millrace
