#include "sim/result/study/compare.hpp"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Node read_result(const fs::path& path) {
  std::error_code ignored;
  Node result = read_document(fs::is_directory(path, ignored) ? path / "result.json" : path);
  if (result.is_object()) check_version(result);
  if (!result.is_object() || !result.find("time_ns") || !result.find("config")) {
    result.fail("this is not a result; `millrace run --json FILE` writes one");
  }
  result.at("time_ns").number();
  return result;
}

// A list, such as an address mapping, is one value of a config.
void add_keys(const Node& block, const std::string& prefix, Readings& into) {
  for (const Node& member : block.members()) {
    const std::string key = prefix + member.key();
    if (member.is_object()) {
      add_keys(member, key + ".", into);
    } else if (member.is_list() || member.is_null()) {
      into.push_back({key, member.json().dump()});
    } else {
      into.push_back(flatten(member, key)[0]);
    }
  }
}

Readings config_readings(const Node& result) {
  Readings keys;
  add_keys(result.at("config"), "", keys);
  return keys;
}

Readings workload_of(const Node& result) {
  Readings keys = flatten(result.at("workload"), "workload");
  if (const auto program = result.find("program")) keys.push_back({"program", program->text()});
  return keys;
}

std::vector<Change> differences(const Readings& a, const Readings& b) {
  std::vector<Change> changes = changes_between(a, b);
  std::erase_if(changes, std::not_fn(&Change::differs));
  return changes;
}

std::vector<Change>& section_of(const std::string& path, Comparison& comparison) {
  static const std::vector<std::string> time{"iteration_latency_ns", "critical_path_ns"};
  static const std::vector<std::string> traffic{
      "memories.*.read_bytes", "memories.*.write_bytes", "memories.*.bandwidth_gb_s",
      "memories.*.hits",       "memories.*.misses",      "pcie.to_device_bytes",
      "pcie.to_host_bytes"};
  static const std::vector<std::string> latency{"memories.*_latency_ns", "links.pcie.*_latency_ns"};
  if (path.find_first_of(".[") == std::string::npos || matches_any(time, path))
    return comparison.time;
  if (matches_any(traffic, path)) return comparison.traffic;
  return matches_any(latency, path) ? comparison.latency : comparison.other;
}

std::vector<OperationChange> compare_operations(const Node& a, const Node& b) {
  std::vector<OperationChange> changes;
  std::map<std::string, std::size_t> places;
  const auto add = [&](const Node& result, std::optional<MetricValue> Change::* side) {
    const std::vector<Node> ops = result.at("ops").items();
    const std::vector<std::string> names = operation_names(ops);
    for (std::size_t i = 0; i < ops.size(); ++i) {
      const auto [place, is_new] = places.try_emplace(names[i], changes.size());
      if (is_new) {
        changes.push_back(
            {names[i], ops[i].at("op").text(), {"start_ns"}, {"duration_ns"}, {"bytes"}});
      }
      OperationChange& change = changes[place->second];
      change.start_ns.*side = static_cast<double>(ops[i].at("start_ns").number());
      change.duration_ns.*side = duration_ns(ops[i]);
      change.bytes.*side = static_cast<double>(ops[i].at("bytes").number());
    }
  };
  add(a, &Change::a);
  add(b, &Change::b);
  return changes;
}

}  // namespace

std::optional<double> Change::difference() const {
  const double* before = a ? std::get_if<double>(&*a) : nullptr;
  const double* after = b ? std::get_if<double>(&*b) : nullptr;
  return before != nullptr && after != nullptr ? std::optional(*after - *before) : std::nullopt;
}

std::optional<double> Change::share() const {
  if (!difference() || std::get<double>(*a) == 0) return std::nullopt;
  return *difference() / std::abs(std::get<double>(*a));
}

std::vector<Change> changes_between(const Readings& a, const Readings& b) {
  std::vector<Change> changes;
  std::map<std::string_view, std::size_t> places;
  for (const Reading& metric : a) {
    places.emplace(metric.path, changes.size());
    changes.push_back({metric.path, metric.value});
  }
  for (const Reading& metric : b) {
    const auto [place, is_new] = places.try_emplace(metric.path, changes.size());
    if (is_new) changes.push_back({metric.path});
    changes[place->second].b = metric.value;
  }
  return changes;
}

Comparison compare_results(const std::string& a, const std::string& b) {
  const Node first = read_result(a);
  const Node second = read_result(b);
  Comparison comparison{.file_a = a, .file_b = b};
  comparison.config = differences(config_readings(first), config_readings(second));
  comparison.workload = differences(workload_of(first), workload_of(second));
  for (Change& change : changes_between(outcome_of(first), outcome_of(second))) {
    std::vector<Change>& section = section_of(change.name, comparison);
    if (change.differs() || &section == &comparison.time) section.push_back(std::move(change));
  }
  comparison.ops = compare_operations(first, second);
  return comparison;
}

}  // namespace millrace
