#include "sim/frontend/onnx/graph/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <set>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace::onnx {
namespace {

// Searches the readers of `value` for one that `is_wanted`, going on through those that it
// `passes`. Both tests take the reader, its operator, and the value's index among its inputs.
template <class Passes, class Wanted>
bool reaches(const UseDef& use_def, const std::string& value, Passes passes, Wanted is_wanted) {
  std::set<std::string> seen{value};
  for (std::vector<std::string> open{value}; !open.empty();) {
    const std::string name = std::move(open.back());
    open.pop_back();
    for (const GraphNode* reader : use_def.readers(name)) {
      const Operator* known = reader ? find_operator(*reader) : nullptr;
      if (!known) continue;
      const std::size_t place = std::ranges::find(reader->inputs, name) - reader->inputs.begin();
      if (is_wanted(*reader, *known, place)) return true;
      if (!passes(*reader, *known, place)) continue;
      for (const std::string& output : reader->outputs) {
        if (!output.empty() && seen.insert(output).second) open.push_back(output);
      }
    }
  }
  return false;
}

bool serves_as_weights(const Graph& graph, const UseDef& use_def, const Input& input) {
  static const std::set<std::string> passing{"Identity", "Transpose", "Cast", "QuantizeLinear",
                                             "DequantizeLinear"};
  return reaches(
      use_def, input.name,
      [](const GraphNode& node, const Operator&, std::size_t place) {
        return place == 0 && passing.contains(node.type);
      },
      [&](const GraphNode& node, const Operator& known, std::size_t place) {
        if (!has(known.weights, place)) return false;
        if (node.type != "MatMul" && node.type != "Gather") return true;
        // A batch of matrices is data, and so is a table of which a fixed part is taken.
        const GraphNode* indices = use_def.writer(node.input(1));
        const bool is_slice = node.type == "Gather" && (graph.constants.contains(node.input(1)) ||
                                                        (indices && indices->type == "Constant"));
        return input.dims.size() == 2 && input.dtype != DataType::i64 && !is_slice;
      });
}

bool is_open(const Input& input) {
  return std::ranges::count(input.dims, -1) != 0;
}

// A file that holds most of its filters and matrices was exported with its parameters.
bool has_its_weights(const Graph& graph, const UseDef& use_def) {
  const auto held = std::ranges::count_if(graph.constants, [&](const auto& entry) {
    const auto& [name, contents] = entry;
    return contents.dims.size() > 1 &&
           serves_as_weights(graph, use_def, {name, contents.dtype, contents.dims});
  });
  return held >= std::ranges::count_if(graph.inputs, [&](const Input& input) {
           return !is_open(input) && serves_as_weights(graph, use_def, input);
         });
}

void keep_only_named(Graph& graph, const Node& list) {
  std::vector<std::string> names;
  boost::split(names, list.text(), boost::is_any_of(","));
  std::vector<std::string> all;
  for (Input& input : graph.inputs) {
    all.push_back(input.name);
    input.is_weights = true;
  }
  for (const std::string& name : names) {
    const auto found = std::ranges::find(graph.inputs, trimmed(name), &Input::name);
    if (found == graph.inputs.end()) list.fail(unknown_name("input", name, all));
    found->is_weights = false;
  }
}

}  // namespace

void find_weights(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  if (const std::optional<Node> list = params.find("inputs")) {
    keep_only_named(graph, *list);
    info.params["inputs"] = list->text();
    return;
  }
  const UseDef use_def(graph);
  if (has_its_weights(graph, use_def)) return;
  // Exporters list the data first, and then all parameters, some of which look like data.
  std::vector<std::string> data;
  std::vector<std::string> weights;
  for (Input& input : graph.inputs) {
    if (!is_open(input) && graph.inputs.size() > 1) {
      const bool is_index = input.dtype == DataType::i64 || input.dtype == DataType::i32;
      input.is_weights = (!data.empty() && !weights.empty() && !is_index) ||
                         serves_as_weights(graph, use_def, input);
    }
    (input.is_weights ? weights : data).push_back(input.name);
  }
  if (data.empty() && !weights.empty()) {
    graph.inputs[0].is_weights = false;
    data.push_back(weights[0]);
    weights.erase(weights.begin());
  }
  if (weights.empty()) return;
  info.warnings.push_back(printable(fmt::format(
      "of the graph's inputs, {} taken as data, and '{}'{} as weights; --param inputs=NAME,... "
      "names the data",
      fmt::format("'{}' {}", fmt::join(data, "', '"), data.size() > 1 ? "are" : "is"), weights[0],
      weights.size() > 1 ? fmt::format(" and {} more", weights.size() - 1) : "")));
}

void find_batch_axes(Graph& graph) {
  const UseDef use_def(graph);
  for (Input& input : graph.inputs) {
    const bool is_index = input.dtype == DataType::i64 || input.dtype == DataType::i32;
    if (input.dims.size() != (is_index ? 2 : 3)) continue;
    const bool is_time_major = reaches(
        use_def, input.name,
        [](const GraphNode& node, const Operator& known, std::size_t place) {
          if (node.type == "Gather") return place == 1;
          return known.layout == Layout::kept ||
                 (place == 0 && (node.type == "MatMul" || node.type == "LayerNormalization"));
        },
        [](const GraphNode& node, const Operator&, std::size_t place) {
          const auto layout = node.attributes.find("layout");
          // The inputs 5 and 6 are the initial states.
          return node.is_recurrent() && (place == 0 || place == 5 || place == 6) &&
                 (layout == node.attributes.end() || layout->second.numbers == Numbers{0});
        });
    if (is_time_major) input.batch_axis = 1;
  }
}

void choose_layouts(Graph& graph) {
  const UseDef use_def(graph);
  for (Input& input : graph.inputs) {
    input.is_channels_last =
        input.dims.size() > 2 &&
        reaches(
            use_def, input.name,
            [](const GraphNode&, const Operator& known, auto) {
              return known.layout == Layout::kept;
            },
            [](const GraphNode& node, const Operator& known, auto) {
              const auto flag = node.attributes.find("channels_last");
              return known.layout == Layout::spatial &&
                     (flag == node.attributes.end() || flag->second.numbers == Numbers{0});
            });
  }
}

}  // namespace millrace::onnx
