#include "sim/study/metric_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/dram/dram_params.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/machine/topology.hpp"
#include "sim/result/critical_path.hpp"
#include "sim/result/result_layout.hpp"

namespace millrace {
namespace {

constexpr std::string_view kinds_key = "time_by_kind_ns";

// Tells whether the pattern can match a path under this key of a result.
bool may_reach(const std::string& key, const std::string& pattern) {
  const std::string start = pattern.substr(0, pattern.find('*'));
  return start.starts_with(key + ".") || (key + ".").starts_with(start);
}

std::string unknown_metric(const std::string& name, const std::vector<std::string>& known) {
  return unknown_among_many("metric", name, known) +
         "\n  `millrace list --metrics` defines them all.";
}

// Returns all the metrics that a point could have had.
std::vector<std::string> names_in(const std::filesystem::path& result_file) {
  const Node result = read_document(result_file);
  std::vector<std::string> names;
  for (const Reading& metric : select_metrics(result, {"*", "ops", "config", "spread"})) {
    names.push_back(metric.path);
  }
  return names;
}

}  // namespace

MetricNames::MetricNames(const Study& study, bool checks_tolerances) {
  for (const StudyAxis& axis : study.axes) {
    std::ranges::copy(keys_of(axis[0].shown), std::back_inserter(swept_keys_));
  }
  for (const std::string& pattern : study.metrics)
    uses_.push_back({pattern, study.file + ": metrics"});
  for (const Objective& objective : study.objectives) {
    if (objective.name == "time_ns" || std::ranges::count(swept_keys_, objective.name) != 0)
      continue;
    uses_.push_back({objective.name, study.file + ": objectives"});
  }
  for (const Budget& budget : study.budgets) uses_.push_back({budget.metric, budget.where});
  if (!checks_tolerances) return;
  for (const Tolerance& each : study.tolerances) {
    if (each.pattern != "*") uses_.push_back({each.pattern, each.where});
  }
}

bool MetricNames::may_name_operations() const {
  return std::ranges::any_of(uses_, std::bind_front(may_reach, "ops"), &Use::pattern);
}

void MetricNames::add(const Config& config) {
  if (uses_.empty()) return;
  const Topology topology(config);
  const MemoryMap& memories = topology.memories();
  for (MemoryId id = 0; id < memories.size(); ++id)
    entries_["memories"].insert(memories[id].group());
  entries_.try_emplace("tenants");
  entries_["footprint"] = entries_["memories"];
  if (config.dram) channels_ = std::max(channels_, config.dram->channels);

  std::set<std::string>& links = entries_["links"];
  for (const LinkInfo& link : topology.links()) links.insert(link.name);
  if (config.links) links.insert("interconnect");
  std::set<std::string>& chips = entries_["chips"];
  for (std::size_t chip = 0; chip < config.chips && config.chips > 1; ++chip)
    chips.insert(std::to_string(chip));
  // An address trace that goes straight to DRAM has a requester of its own.
  entries_["requesters"].insert("trace");
  for (const Unit unit : all_units(config)) entries_["requesters"].insert(unit.name(config));
  if (std::ranges::none_of(uses_, std::bind_front(may_reach, "config"), &Use::pattern)) return;
  for (Reading& key : flatten(Node(config.resolved, config.name), "config")) {
    config_keys_.insert(std::move(key.path));
  }
}

void MetricNames::add_paths(const ResultKey& key, const std::string& path, Paths& into) const {
  using enum KeyKind;
  Paths objects;
  if (key.kind == object) {
    objects.push_back(path);
  } else if (key.kind == list) {
    for (std::uint64_t i = 0; i < channels_; ++i) objects.push_back(fmt::format("{}[{}]", path, i));
  } else if (key.kind == entries) {
    for (const std::string& name : entries_.at(key.name))
      objects.push_back(fmt::format("{}.{}", path, name));
  } else if (key.kind == open) {
    // The kinds of layer are known only after the run. The other is an operation's critical path.
    if (key.name == kinds_key) return;
    for (const PartInfo& part : all_parts) into.push_back(fmt::format("{}.{}", path, part.name));
  } else {
    into.push_back(path);
  }
  for (const std::string& place : objects) {
    for (const ResultKey& member : key.members) add_paths(member, place + "." + member.name, into);
  }
}

// The list has some impossible paths, since each entry gets the keys of every block of its kind.
MetricNames::Paths MetricNames::possible_paths(const std::set<std::string>& rows) const {
  Paths paths;
  for (ResultKey& key : result_layout().members) {
    if (key.name == "ops") {
      key.kind = KeyKind::object;
      key.members.push_back({"duration_ns", KeyKind::number});
      for (const std::string& row : rows) add_paths(key, "ops." + row, paths);
    } else if (is_outcome(key.name)) {
      add_paths(key, key.name, paths);
    }
  }
  paths.insert(paths.end(), config_keys_.begin(), config_keys_.end());
  return paths;
}

void MetricNames::check(const std::optional<std::set<std::string>>& rows) const {
  if (uses_.empty()) return;
  Paths paths = possible_paths(rows.value_or(std::set<std::string>()));
  for (const auto& [pattern, where] : uses_) {
    // Only the run tells how many operations share a name, which kinds there are, and what varies.
    const bool is_open =
        pattern.starts_with(kinds_key) || pattern.starts_with("spread") ||
        (may_reach("ops", pattern) && (!rows || pattern.find('#') != std::string::npos));
    if (is_open || std::ranges::any_of(paths, std::bind_front(matches, pattern))) continue;
    paths.insert(paths.begin(), swept_keys_.begin() + 1, swept_keys_.end());
    throw InputError(where, unknown_metric(pattern, paths));
  }
}

void check_metric_names(const Study& study, const StudyResult& result, const PointStore& store) {
  const auto first = std::ranges::find_if(result.points, &PointResult::ok);
  if (first == result.points.end() || result.unfinished != 0) return;
  const auto refuse = [&](const std::string& where, const std::string& name) {
    std::vector<std::string> names = names_in(store.folder() / first->file);
    names.insert(names.begin(), result.keys.begin(), result.keys.end());
    const bool is_known = std::ranges::count(names, name) != 0;
    throw InputError(where,
                     is_known ? "'" + name + "' is not a number" : unknown_metric(name, names));
  };
  for (const std::string& pattern : study.metrics) {
    if (std::ranges::none_of(result.metrics, std::bind_front(matches, pattern))) {
      refuse(study.file + ": metrics", pattern);
    }
  }
  for (const Objective& objective : result.objectives) {
    const auto has_it = [&](const PointResult& each) {
      return each.amount(objective.name).has_value();
    };
    if (std::ranges::none_of(result.points, has_it))
      refuse(study.file + ": objectives", objective.name);
  }
  // A point that failed may be the only one that has the metric.
  if (result.failed() != 0) return;
  for (const Budget& budget : study.budgets) {
    if (std::ranges::none_of(result.metrics, std::bind_front(matches, budget.metric)))
      refuse(budget.where, budget.metric);
  }
}

}  // namespace millrace
