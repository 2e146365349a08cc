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

inline constexpr std::string_view spread_prefix = "spread.";

// Writes the value with every digit.
std::string exact_text(const MetricValue& value);
// Returns null if no metric has this path.
const MetricValue* find_metric(const Readings& metrics, std::string_view path);

// In a pattern, * stands for any text. A pattern also matches all that lies under it, but the items
// of a list only if it has a bracket itself: "memories.dram.channels[*].row_hits". Only a
// pattern that starts with "spread" matches what lies there.
bool matches(std::string_view pattern, std::string_view path);
bool matches_any(const std::vector<std::string>& patterns, std::string_view path);

// Returns all the values under `node`, with `prefix` before their paths.
Readings flatten(const Node& node, const std::string& prefix = "");
// An outcome is what a run measured, apart from its operations. is_outcome() tests a top-level key,
// and outcome_of() returns all the values under such keys.
bool is_outcome(std::string_view key);
Readings outcome_of(const Node& result);
// Returns the values at the top level of a result, and those that `patterns` match. A pattern may
// also name `config.KEY`, `spread.PATH`, and `ops.NAME.KEY` with `duration_ns` as a further key.
Readings select_metrics(const Node& result, const std::vector<std::string>& patterns);

// Returns a distinct name for each operation: its own, or else its kind. A repeated name gets "#2",
// "#3" and so on.
std::vector<std::string> operation_names(const std::vector<Node>& ops);
double duration_ns(const Node& op);

}  // namespace millrace
