#include "sim/frontend/onnx/lower.hpp"

#include <algorithm>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"
#include "sim/io/errors.hpp"

namespace millrace::onnx {
namespace {

std::vector<GraphNode> branch_taken(const Call& call) {
  if (!call.input(0).numbers) {
    refuse(
        "its condition '{}' is not known before the run, and such an If is not modelled; if it "
        "follows from an input of one element, give that with --param INPUT=VALUE",
        call.node.inputs[0]);
  }
  const Attribute* branch = call.find(call.numbers(0).at(0) != 0 ? "then_branch" : "else_branch");
  if (!branch || !branch->graph) refuse("a branch is missing");
  Graph taken{.nodes = inlined(*branch->graph, call.node)};
  std::erase_if(taken.nodes, [](const GraphNode& node) { return node.outputs.empty(); });
  name_nodes(taken);
  return taken.nodes;
}

void lower_node(const Call& call, ValueMap& values) {
  const GraphNode& node = call.node;
  const ValueList results = find_operator(node)->lower(call);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!call.wants_output(i)) continue;
    if (i >= results.size()) refuse("its output {}, '{}', is not modelled", i, node.outputs[i]);
    if (results[i].storage->name.empty()) results[i].storage->name = node.outputs[i];
    if (!values.emplace(node.outputs[i], results[i]).second) {
      refuse("'{}' is given twice", node.outputs[i]);
    }
  }
}

// An image goes to the host with its channels last, as it came.
void lower_output(Builder& builder, Value value, bool has_images) {
  if (value.is_constant()) return;
  value = without_scales(builder, value);
  if (value.stored != value.dtype) value = apply(builder, "requantize", {value});
  const Dims shape = dims_of(value.storage->view);
  if (!has_images || value.rank() < 3 ||
      !builder.is_in_place(value, channels_last(value.rank()), shape)) {
    value = builder.arranged(value, sequence(0, value.rank()));
  }
  builder.output(value);
}

bool is_spatial(const GraphNode& node) {
  return find_operator(node)->layout == Layout::spatial;
}

}  // namespace

ValueMap lower_graph(Model& model, const std::string& file, Builder& builder,
                     Rebatcher* rebatcher) {
  Graph& graph = model.graph;
  std::string where;
  const auto begin = [&](const std::string& name, std::string_view type) {
    where = printable(fmt::format("{}: {} '{}'", file, type, name));
    builder.begin_node(printable(name), where);
  };
  ValueMap values;
  try {
    for (const auto& [name, contents] : graph.constants) {
      (values[name] = constant(contents)).storage->name = name;
    }
    for (const Input& input : graph.inputs) {
      begin(input.name, "input");
      values[input.name] = builder.input(input);
    }
    for (std::int64_t i = 0; i < std::ssize(graph.nodes);) {
      GraphNode& node = graph.nodes[i];
      begin(node.name, node.type);
      const Call call(builder, node, model.opset, values);
      if (node.type == "If") {
        const std::vector<GraphNode> branch = branch_taken(call);
        graph.nodes.insert(graph.nodes.erase(graph.nodes.begin() + i), branch.begin(),
                           branch.end());
        continue;
      }
      if (rebatcher) rebatcher->adapt(node, values);
      lower_node(call, values);
      if (rebatcher) rebatcher->follow(node, values);
      ++i;
    }
    const bool has_images = std::ranges::any_of(graph.nodes, is_spatial);
    for (const std::string& name : graph.outputs) {
      begin("output " + name, "the graph's");
      if (!values.contains(name)) refuse("nothing gives it");
      const Value& value = values.at(name);
      for (const Value& item : value.items) lower_output(builder, item, has_images);
      lower_output(builder, value, has_images);
    }
  } catch (const Refusal& refusal) {
    throw InputError(where, printable(refusal.what()) +
                                (rebatcher ? "; the file was saved for another batch, so export it "
                                             "for this one, or with a symbolic one"
                                           : ""));
  } catch (const std::out_of_range&) {
    throw InputError(where, "an attribute or an input has too few elements");
  }
  return values;
}

}  // namespace millrace::onnx
