#include "sim/study/metric_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/dram/dram_params.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/io/process/children.hpp"
#include "sim/machine/memory_map.hpp"
#include "sim/machine/topology.hpp"
#include "sim/result/critical_path.hpp"
#include "sim/result/result_layout.hpp"
#include "sim/study/metric_reference.hpp"

namespace millrace {
namespace {

// Whether it can match a path under this key of a result.
bool may_reach(const std::string& key, const std::string& pattern) {
  const std::string start = pattern.substr(0, pattern.find('*'));
  return start.starts_with(key + ".") || (key + ".").starts_with(start);
}

// All the metrics that a point could have had.
std::vector<std::string> names_in(const std::filesystem::path& result_file) {
  const Node result = read_document(result_file);
  std::vector<std::string> names;
  for (const Reading& metric : select_metrics(result, {"*", "ops", "config"})) {
    names.push_back(metric.path);
  }
  return names;
}

}  // namespace

MetricNames::MetricNames(const Study& study, bool checks_limits) {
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
  if (!checks_limits) return;
  for (const Tolerance& each : study.tolerances) {
    if (each.pattern != "*") uses_.push_back({each.pattern, each.where});
  }
  for (const Budget& budget : study.budgets) uses_.push_back({budget.metric, budget.where});
}

bool MetricNames::may_name_operations() const {
  return std::ranges::any_of(uses_, std::bind_front(may_reach, "ops"), &Use::pattern);
}

void MetricNames::add(const Config& config) {
  if (uses_.empty()) return;
  const MemoryMap memories(config);
  for (MemoryId id = 0; id < memories.size(); ++id)
    entries_["memories"].insert(memories[id].group());
  if (config.dram) channels_ = std::max(channels_, config.dram->channels);

  std::set<std::string>& links = entries_["links"];
  if (config.host_side) links.insert("pcie");
  for (const SharedMemoryParams& memory : config.shared_memories) {
    for (std::uint64_t port = 0; port < memory.ports; ++port) {
      links.insert(fmt::format("fabric.{}.port{}", memory.name, port));
    }
  }
  for (std::size_t core = 0; core < config.cores.size(); ++core) {
    links.insert(fmt::format("fabric.{}.port0", memories[memories.l1_of(core)].name));
  }
  // An address trace that goes straight to DRAM has a requester of its own.
  entries_["requesters"].insert("trace");
  for (const Unit unit : all_units(config)) {
    entries_["requesters"].insert(unit.name(config));
    if (unit.kind != Unit::Kind::engine) links.insert("fabric." + unit.name(config));
  }
  if (std::ranges::none_of(uses_, std::bind_front(may_reach, "config"), &Use::pattern)) return;
  for (Reading& key : flatten(Node(config.resolved, config.name), "config")) {
    config_keys_.insert(std::move(key.path));
  }
}

void MetricNames::add_paths(const ResultKey& key, const std::string& path, Paths& into) const {
  using enum ResultKey::Kind;
  Paths objects;
  if (key.kind == object) {
    objects.push_back(path);
  } else if (key.kind == list) {
    for (std::uint64_t i = 0; i < channels_; ++i) objects.push_back(fmt::format("{}[{}]", path, i));
  } else if (key.kind == entries) {
    for (const std::string& name : entries_.at(key.name))
      objects.push_back(fmt::format("{}.{}", path, name));
  } else if (key.kind == open) {
    // Of an operation's critical path.
    for (const PartInfo& part : all_parts) into.push_back(fmt::format("{}.{}", path, part.name));
  } else {
    into.push_back(path);
  }
  for (const std::string& place : objects) {
    for (const ResultKey& member : key.members) add_paths(member, place + "." + member.name, into);
  }
}

// A few too many, since each entry gets the keys of all its kind. None if the counters are unknown.
MetricNames::Paths MetricNames::possible_paths(const std::set<std::string>& rows) const {
  Paths paths;
  for (ResultKey& key : result_layout(every_metric()).members) {
    if (key.name == "pcie" && key.members.empty()) return {};
    if (key.name == "ops") {
      key.kind = ResultKey::Kind::object;
      key.members.push_back({"duration_ns", ResultKey::Kind::number});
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
  // Learning the counters takes a simulation, and so a process of its own.
  const auto find_unknown = [&](std::size_t) {
    Paths paths = possible_paths(rows.value_or(std::set<std::string>()));
    for (const auto& [pattern, where] : paths.empty() ? std::vector<Use>() : uses_) {
      // Only the run tells how many operations share a name.
      const bool is_open =
          may_reach("ops", pattern) && (!rows || pattern.find('#') != std::string::npos);
      if (is_open || std::ranges::any_of(paths, std::bind_front(matches, pattern))) continue;
      paths.insert(paths.begin(), swept_keys_.begin() + 1, swept_keys_.end());
      return where + '\0' + unknown_name("metric", pattern, paths);
    }
    return std::string();
  };
  const auto [succeeded, found] = run_in_children(1, find_unknown).front();
  if (!succeeded || found.empty()) return;
  throw InputError(found.substr(0, found.find('\0')), found.substr(found.find('\0') + 1));
}

void check_metric_names(const Study& study, const StudyResult& result, const PointStore& store) {
  const auto first = std::ranges::find_if(result.points, &PointResult::ok);
  if (first == result.points.end() || result.unfinished != 0) return;
  const auto refuse = [&](const char* part, const std::string& name) {
    std::vector<std::string> names = names_in(store.folder() / first->file);
    names.insert(names.begin(), result.keys.begin(), result.keys.end());
    const bool is_known = std::ranges::count(names, name) != 0;
    throw InputError(study.file + ": " + part, is_known ? "'" + name + "' is not a number"
                                                        : unknown_name("metric", name, names));
  };
  for (const std::string& pattern : study.metrics) {
    if (std::ranges::none_of(result.metrics, std::bind_front(matches, pattern))) {
      refuse("metrics", pattern);
    }
  }
  for (const Objective& objective : result.objectives) {
    const auto has_it = [&](const PointResult& each) {
      return each.amount(objective.name).has_value();
    };
    if (std::ranges::none_of(result.points, has_it)) refuse("objectives", objective.name);
  }
}

}  // namespace millrace
