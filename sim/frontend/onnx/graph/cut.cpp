#include "sim/frontend/onnx/graph/cut.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace::onnx {
namespace {

// Exporters number their tensors, so a name may have been read as a number.
std::string as_written(const Node& node) {
  return node.is_number() ? fmt::format("{:.0f}", static_cast<double>(node.number())) : node.text();
}

std::vector<std::string> named_tensors(const Graph& graph, const std::string& key,
                                       GivenParams& params, WorkloadInfo& info) {
  const std::optional<Node> list = params.find(key);
  if (!list) return {};
  info.params[key] = as_written(*list);
  std::vector<std::string> known;
  for (const GraphNode& node : graph.nodes) {
    std::ranges::remove_copy(node.outputs, std::back_inserter(known), "");
  }
  std::vector<std::string> names;
  boost::split(names, as_written(*list), boost::is_any_of(","));
  for (std::string& name : names) {
    name = trimmed(name);
    if (std::ranges::count(known, name) != 0) continue;
    list->fail(printable(fmt::format("no node gives a tensor '{}'", name)));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Dims given_dims(const Node& shape) {
  std::vector<std::string> extents;
  boost::split(extents, as_written(shape), boost::is_any_of("x,"));
  Dims dims;
  for (const std::string& extent : extents) {
    const std::optional<long double> number = parse_number(trimmed(extent));
    if (!number) shape.expected("a shape such as 1x3x224x224");
    dims.push_back(static_cast<std::int64_t>(whole_number(shape, *number, 1, max_elements)));
  }
  return dims;
}

void make_input(Graph& graph, Input input) {
  for (GraphNode& node : graph.nodes) std::ranges::replace(node.outputs, input.name, "");
  input.is_cut = true;
  input.symbols.resize(input.dims.size());
  graph.inputs.insert(graph.inputs.begin(), std::move(input));
}

[[noreturn]] void refuse_start(const std::string& name) {
  refuse("no output depends on '{}', at which the graph is to start", name);
}

void drop_what_is_cut_off(Graph& graph, const std::vector<std::string>& starts) {
  remove_unused_nodes(graph);
  std::vector<std::string> read = graph.outputs;
  for (const GraphNode& node : graph.nodes) {
    std::ranges::move(all_inputs(node), std::back_inserter(read));
  }
  for (const std::string& name : starts) {
    if (std::ranges::count(read, name) == 0) refuse_start(name);
  }
  std::erase_if(graph.inputs,
                [&](const Input& input) { return std::ranges::count(read, input.name) == 0; });
}

}  // namespace

void fix_given_inputs(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  for (const Input& input : graph.inputs) {
    if (std::ranges::count(input.dims, 1) != std::ssize(input.dims)) continue;
    const std::optional<Node> given = params.find(input.name);
    if (!given) continue;
    const long double number = given->is_flag() ? (given->flag() ? 1 : 0) : given->number();
    graph.constants[input.name] = {input.dims, input.dtype,
                                   std::make_shared<Numbers>(1, static_cast<double>(number))};
    info.params[input.name] = number;
  }
  std::erase_if(graph.inputs,
                [&](const Input& input) { return graph.constants.contains(input.name); });
}

std::vector<std::string> cut_graph(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  const std::vector<std::string> ends = named_tensors(graph, "to", params, info);
  const std::vector<std::string> starts = named_tensors(graph, "from", params, info);
  if (ends.empty() && starts.empty()) return {};
  if (!ends.empty()) graph.outputs = ends;
  std::vector<std::string> shapeless;
  for (const std::string& name : starts) {
    const auto declared = graph.declared.find(name);
    Input input = declared != graph.declared.end() ? declared->second : Input{name};
    if (const std::optional<Node> shape = params.find("shape." + name)) {
      input.dims = given_dims(*shape);
      input.symbols.clear();
      info.params["shape." + name] = as_written(*shape);
    } else if (declared == graph.declared.end()) {
      shapeless.push_back(name);
      continue;
    }
    make_input(graph, std::move(input));
  }
  drop_what_is_cut_off(graph, starts);
  return shapeless;
}

void start_graph_at(Graph& graph, const std::vector<std::string>& names, const ValueMap& values) {
  // The starts whose shapes were known may lie before these.
  std::vector<std::string> starts = names;
  for (const Input& input : graph.inputs) {
    if (input.is_cut) starts.push_back(input.name);
  }
  for (const std::string& name : names) {
    const auto found = values.find(name);
    if (found == values.end()) refuse_start(name);
    make_input(graph, {name, found->second.dtype, found->second.dims});
  }
  drop_what_is_cut_off(graph, starts);
}

}  // namespace millrace::onnx
