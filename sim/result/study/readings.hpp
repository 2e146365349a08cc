#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/io/json/node.hpp"

namespace millrace {

using MetricValue = std::variant<double, std::string>;

// A value of a result, by its path there: "memories.dram.read_latency_ns.p99".
struct Reading {
  std::string path;
  MetricValue value;
};
using Readings = std::vector<Reading>;

// Every digit of it.
std::string exact_text(const MetricValue& value);
// Null if there is none.
const MetricValue* find_metric(const Readings& metrics, std::string_view path);

// In a pattern, * stands for any text. A pattern also matches all that lies under it, but the items
// of a list only if it has a bracket itself: "memories.dram.channels[*].row_hits".
bool matches(std::string_view pattern, std::string_view path);
bool matches_any(const std::vector<std::string>& patterns, std::string_view path);

// All the values under `node`, with `prefix` before their paths.
Readings flatten(const Node& node, const std::string& prefix = "");
// What a run measured, apart from its operations: whether a top-level key is of that, and all of
// it.
bool is_outcome(std::string_view key);
Readings outcome_of(const Node& result);
// The values at the top level of a result, and those that `patterns` match. These may also name
// `config.KEY`, and `ops.NAME.KEY` with `duration_ns` as a further key.
Readings select_metrics(const Node& result, const std::vector<std::string>& patterns);

// What tells each operation from the others: its name or else its kind, and "#2" from the second
// that has it.
std::vector<std::string> operation_names(const std::vector<Node>& ops);
double duration_ns(const Node& op);

}  // namespace millrace
