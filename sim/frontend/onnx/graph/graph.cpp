#include "sim/frontend/onnx/graph/graph.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace::onnx {
namespace {

constexpr std::size_t deepest_calls = 64;
constexpr std::size_t most_nodes = 1'000'000;

using Names = std::map<std::string, std::string>;

// Applies `change` to the node and to those of its subgraphs.
template <class Change>
void change_all(GraphNode& node, const Change& change) {
  change(node);
  for (auto& [name, attribute] : node.attributes) {
    if (!attribute.graph) continue;
    Graph inner = *attribute.graph;
    for (GraphNode& each : inner.nodes) change_all(each, change);
    attribute.graph = std::make_shared<Graph>(std::move(inner));
  }
}

void bind_attributes(GraphNode& node, const Attributes& given) {
  for (auto at = node.attributes.begin(); at != node.attributes.end();) {
    const auto found = given.find(at->second.refers_to);
    if (found != given.end()) at->second = found->second;
    at = at->second.refers_to.empty() ? std::next(at) : node.attributes.erase(at);
  }
}

void append_inlined(const Model& model, GraphNode node, std::size_t depth,
                    std::vector<GraphNode>& nodes) {
  if (depth > deepest_calls || nodes.size() > most_nodes) {
    refuse("its functions call themselves, or come to more than {} nodes", most_nodes);
  }
  const auto found = model.functions.find(function_key(node.domain, node.type, node.overload));
  if (found == model.functions.end()) {
    for (auto& [name, attribute] : node.attributes) {
      if (!attribute.graph) continue;
      Graph inner = *attribute.graph;
      inner.nodes.clear();
      for (const GraphNode& each : attribute.graph->nodes) {
        append_inlined(model, each, depth, inner.nodes);
      }
      attribute.graph = std::make_shared<Graph>(std::move(inner));
    }
    nodes.push_back(std::move(node));
    return;
  }
  const Function& function = found->second;
  Names names;
  for (std::size_t i = 0; i < function.inputs.size(); ++i) {
    names[function.inputs[i]] = node.input(i);
  }
  node.attributes.insert(function.defaults.begin(), function.defaults.end());
  for (GraphNode& each : inlined(function.body, node, names)) {
    change_all(each, [&](GraphNode& inner) { bind_attributes(inner, node.attributes); });
    append_inlined(model, std::move(each), depth + 1, nodes);
  }
}

}  // namespace

std::vector<std::string> all_inputs(const GraphNode& node) {
  std::vector<std::string> all = node.inputs;
  for (const auto& [name, attribute] : node.attributes) {
    if (!attribute.graph) continue;
    std::vector<std::string> read = attribute.graph->outputs;
    for (const GraphNode& inner : attribute.graph->nodes | std::views::reverse) {
      for (const std::string& own : inner.outputs) std::erase(read, own);
      std::ranges::move(all_inputs(inner), std::back_inserter(read));
    }
    std::ranges::move(read, std::back_inserter(all));
  }
  return all;
}

GraphNode constant_node(const std::string& output, const Constant& constant) {
  return {.name = output,
          .type = "Constant",
          .outputs = {output},
          .attributes = {{"value", {.tensor = constant}}}};
}

std::vector<GraphNode> inlined(const Graph& body, const GraphNode& node, Names names) {
  // A value has one writer, so the name of an output is a prefix that no other call has.
  const auto first = std::ranges::find_if_not(node.outputs, &std::string::empty);
  if (first == node.outputs.end()) return {};
  std::vector<GraphNode> nodes;
  for (const auto& [name, constant] : body.constants)
    nodes.push_back(constant_node(name, constant));
  nodes.insert(nodes.end(), body.nodes.begin(), body.nodes.end());
  for (std::size_t i = 0; i < std::min(body.outputs.size(), node.outputs.size()); ++i) {
    const std::string alias = fmt::format("output {}", i);
    if (!node.outputs[i].empty()) names[alias] = node.outputs[i];
    nodes.push_back({.type = "Identity", .inputs = {body.outputs[i]}, .outputs = {alias}});
  }
  for (const GraphNode& each : nodes) {
    for (const std::string& output : each.outputs) {
      if (!output.empty()) names.try_emplace(output, *first + "/" + output);
    }
  }
  const auto rename = [&](std::string& name) {
    if (const auto found = names.find(name); found != names.end()) name = found->second;
  };
  for (GraphNode& each : nodes) {
    each.name = (node.name.empty() ? node.type : node.name) + "/" +
                (each.name.empty() ? each.type : each.name);
    change_all(each, [&](GraphNode& inner) {
      std::ranges::for_each(inner.inputs, rename);
      std::ranges::for_each(inner.outputs, rename);
    });
  }
  return nodes;
}

void inline_functions(Model& model) {
  std::vector<GraphNode> nodes;
  for (GraphNode& node : model.graph.nodes) append_inlined(model, std::move(node), 0, nodes);
  model.graph.nodes = std::move(nodes);
}

void name_nodes(Graph& graph) {
  std::unordered_set<std::string> taken;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    GraphNode& node = graph.nodes[i];
    node.name = trimmed(printable(node.name));
    std::ranges::replace(node.name, '$', '_');  // In a trace, $ starts a parameter.
    if (node.name.empty()) node.name = fmt::format("{}_{}", printable(node.type), i);
    while (!taken.insert(node.name).second) node.name += fmt::format("_{}", i);
  }
}

void sort_nodes(Graph& graph) {
  const UseDef use_def(graph);
  std::vector<std::size_t> waits(graph.nodes.size());
  std::vector<std::vector<std::size_t>> successors(waits.size());
  std::set<std::size_t> ready;
  for (std::size_t i = 0; i < waits.size(); ++i) {
    for (const std::string& input : all_inputs(graph.nodes[i])) {
      if (const GraphNode* writer = use_def.writer(input)) {
        successors[writer - graph.nodes.data()].push_back(i);
        ++waits[i];
      }
    }
    if (waits[i] == 0) ready.insert(i);
  }
  std::vector<GraphNode> sorted;
  while (!ready.empty()) {
    const std::size_t next = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(graph.nodes[next]));
    for (const std::size_t follower : successors[next]) {
      if (--waits[follower] == 0) ready.insert(follower);
    }
  }
  for (std::size_t i = 0; i < waits.size(); ++i) {
    if (waits[i] != 0) refuse("the node '{}' is in a cycle, or after one", graph.nodes[i].name);
  }
  graph.nodes = std::move(sorted);
}

void remove_unused_nodes(Graph& graph) {
  std::unordered_set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
  std::vector<GraphNode> kept;
  for (GraphNode& node : std::views::reverse(graph.nodes)) {
    bool is_needed = false;
    for (std::string& output : node.outputs) {
      if (!needed.contains(output)) output.clear();
      is_needed |= !output.empty();
    }
    if (!is_needed) continue;
    for (const std::string& input : all_inputs(node)) needed.insert(input);
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
}

UseDef::UseDef(Graph& graph) {
  for (GraphNode& node : graph.nodes) {
    for (const std::string& input : node.inputs) readers_[input].push_back(&node);
    for (const std::string& output : node.outputs) {
      if (!output.empty()) writers_[output] = &node;
    }
  }
  for (const std::string& output : graph.outputs) readers_[output].push_back(nullptr);
}

GraphNode* UseDef::writer(const std::string& value) const {
  const auto found = writers_.find(value);
  return found == writers_.end() ? nullptr : found->second;
}

const std::vector<GraphNode*>& UseDef::readers(const std::string& value) const {
  static const std::vector<GraphNode*> none;
  const auto found = readers_.find(value);
  return found == readers_.end() ? none : found->second;
}

}  // namespace millrace::onnx
