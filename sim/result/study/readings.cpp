#include "sim/result/study/readings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace millrace {
namespace {

// If more operations than this share a name, only their total duration is a metric.
constexpr std::size_t most_alike = 32;

// Only the last star backtracks, so that many stars cost no more than one.
bool matches_from_start(std::string_view pattern, std::string_view path) {
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  for (std::size_t in_pattern = 0, in_path = 0;;) {
    const bool has_more = in_path < path.size();
    if (in_pattern == pattern.size()) {
      if (!has_more || path[in_path] == '.') return true;
    } else if (pattern[in_pattern] == '*') {
      retry.emplace(++in_pattern, in_path);
      continue;
    } else if (has_more && pattern[in_pattern] == path[in_path]) {
      ++in_pattern;
      ++in_path;
      continue;
    }
    if (!retry || retry->second == path.size()) return false;
    in_pattern = retry->first;
    in_path = ++retry->second;
  }
}

void add_values(const Node& node, const std::string& path, Readings& into) {
  if (node.is_object()) {
    for (const Node& member : node.members()) {
      add_values(member, path.empty() ? member.key() : path + "." + member.key(), into);
    }
  } else if (node.is_list()) {
    for (std::size_t i = 0; i < node.size(); ++i) {
      add_values(node.item(i), fmt::format("{}[{}]", path, i), into);
    }
  } else if (node.is_number()) {
    into.push_back({path, static_cast<double>(node.number())});
  } else if (node.is_flag()) {
    into.push_back({path, node.flag() ? "true" : "false"});
  } else if (node.is_text()) {
    into.push_back({path, node.text()});
  }
}

// Times are whole picoseconds; sums and differences of them should be too.
double to_picosecond(double ns) {
  return std::round(ns * 1000) / 1000;
}

std::string operation_name(const Node& op) {
  const std::optional<Node> name = op.find("name");
  return name && !name->text().empty() ? name->text() : op.at("op").text();
}

void add_operations(const std::vector<Node>& ops, Readings& into) {
  std::map<std::string, std::pair<std::size_t, double>> alike;
  for (const Node& op : ops) {
    auto& [count, total_ns] = alike[operation_name(op)];
    ++count;
    total_ns = to_picosecond(total_ns + duration_ns(op));
  }
  const std::vector<std::string> names = operation_names(ops);
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (alike[operation_name(ops[i])].first > most_alike) continue;
    into.push_back({"ops." + names[i] + ".duration_ns", duration_ns(ops[i])});
    add_values(ops[i], "ops." + names[i], into);
  }
  for (const auto& [name, group] : alike) {
    if (group.first > most_alike)
      into.push_back({"ops." + name + "#all.duration_ns", group.second});
  }
}

}  // namespace

std::string exact_text(const MetricValue& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

const MetricValue* find_metric(const Readings& metrics, std::string_view path) {
  const auto found = std::ranges::find(metrics, path, &Reading::path);
  return found == metrics.end() ? nullptr : &found->value;
}

bool matches(std::string_view pattern, std::string_view path) {
  if (!matches_from_start(pattern, path)) return false;
  if (path.starts_with(spread_prefix)) return pattern.starts_with("spread");
  const auto has_bracket = [](std::string_view text) { return text.find('[') != text.npos; };
  return path.starts_with("ops.") || !has_bracket(path) || has_bracket(pattern);
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns,
                             [path](const std::string& each) { return matches(each, path); });
}

Readings flatten(const Node& node, const std::string& prefix) {
  Readings metrics;
  add_values(node, prefix, metrics);
  return metrics;
}

bool is_outcome(std::string_view key) {
  constexpr std::string_view others[] = {"version", "program", "workload",
                                         "config",  "ops",     "spread"};
  return std::ranges::count(others, key) == 0;
}

Readings outcome_of(const Node& result) {
  Readings metrics;
  for (const Node& member : result.members()) {
    if (is_outcome(member.key())) add_values(member, member.key(), metrics);
  }
  return metrics;
}

Readings select_metrics(const Node& result, const std::vector<std::string>& patterns) {
  const auto is_wanted = [&patterns](std::string_view part) {
    return std::ranges::any_of(patterns,
                               [part](const std::string& each) { return each.starts_with(part); });
  };
  Readings metrics = outcome_of(result);
  if (is_wanted("config")) add_values(result.at("config"), "config", metrics);
  if (const auto spread = result.find("spread"); spread && is_wanted("spread"))
    add_values(*spread, "spread", metrics);
  if (is_wanted("ops")) add_operations(result.at("ops").items(), metrics);
  std::erase_if(metrics, [&patterns](const Reading& metric) {
    return metric.path.find_first_of(".[") != std::string::npos &&
           !matches_any(patterns, metric.path);
  });
  metrics.shrink_to_fit();
  return metrics;
}

std::vector<std::string> operation_names(const std::vector<Node>& ops) {
  std::map<std::string, std::size_t> seen;
  std::vector<std::string> names;
  for (const Node& op : ops) {
    const std::string base = operation_name(op);
    std::string name = base;
    // The loop passes over a name such as "a#2" that the workload gave itself.
    for (std::size_t count = ++seen[base]; count > 1; count = ++seen[base]) {
      name = fmt::format("{}#{}", base, count);
      if (seen.try_emplace(name, 1).second) break;
    }
    names.push_back(std::move(name));
  }
  return names;
}

double duration_ns(const Node& op) {
  return to_picosecond(static_cast<double>(op.at("end_ns").number() - op.at("start_ns").number()));
}

}  // namespace millrace
