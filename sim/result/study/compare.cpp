#include "sim/result/study/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/result/study/bench_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Node read_result(const fs::path& path) {
  std::error_code ignored;
  const bool is_of_bench =
      !fs::exists(path / "result.json", ignored) && fs::exists(path / "bench.json", ignored);
  const char* name = is_of_bench ? "bench.json" : "result.json";
  Node result = read_document(fs::is_directory(path, ignored) ? path / name : path);
  if (result.is_object()) check_version(result);
  if (is_bench_results(result)) return result;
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
  Readings keys;
  if (!is_bench_results(result)) keys = flatten(result.at("workload"), "workload");
  if (const auto program = result.find("program")) keys.push_back({"program", program->text()});
  return keys;
}

std::vector<Change> differences(const Readings& a, const Readings& b) {
  std::vector<Change> changes = changes_between(a, b);
  std::erase_if(changes, std::not_fn(&Change::differs));
  return changes;
}

std::vector<Change>& section_of(const std::string& path, Comparison& comparison) {
  static const std::vector<std::string> time{"iteration_latency_ns", "critical_path_ns",
                                             "model.tokens_per_s", "model.time_to_first_token_ns",
                                             "tenants.*.time_ns"};
  static const std::vector<std::string> traffic{
      "memories.*.read_bytes", "memories.*.write_bytes", "memories.*.bandwidth_gb_s",
      "memories.*.hits",       "memories.*.misses",      "pcie.to_device_bytes",
      "pcie.to_host_bytes"};
  static const std::vector<std::string> latency{"memories.*_latency_ns", "links.pcie.*_latency_ns",
                                                "tenants.*.read_latency_ns.p99",
                                                "tenants.*.request_latency_ns.p99"};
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

void hold_against_scatter(const std::string& path, const Comparison& comparison, Change& change) {
  if (!comparison.is_sampled() || !change.difference()) return;
  change.within_scatter = beyond_scatter(path, std::get<double>(*change.a), comparison.spread_a,
                                         std::get<double>(*change.b), comparison.spread_b) == 0;
}

void compare_runs(const Node& a, const Node& b, Comparison& comparison) {
  comparison.spread_a = spread_in(a);
  comparison.spread_b = spread_in(b);
  for (Change& change : changes_between(outcome_of(a), outcome_of(b))) {
    std::vector<Change>& section = section_of(change.name, comparison);
    // The items of lists have no spread.
    if (change.name.find('[') == std::string::npos)
      hold_against_scatter(change.name, comparison, change);
    if (change.differs() || &section == &comparison.time) section.push_back(std::move(change));
  }
  comparison.ops = compare_operations(a, b);
  for (OperationChange& op : comparison.ops)
    hold_against_scatter("ops." + op.name + ".duration_ns", comparison, op.duration_ns);
}

void compare_benchmarks(const Node& a, const Node& b, Comparison& comparison) {
  std::map<std::string, std::size_t> places;
  const auto read = [&](const Node& document, std::optional<MetricValue> Change::* side) {
    Readings all;
    for (const PointResult& point : bench_points_in(document).points) {
      const auto [place, is_new] = places.try_emplace(point.workload, places.size());
      if (is_new) comparison.benchmarks.push_back({point.workload});
      BenchChange& row = comparison.benchmarks[place->second];
      for (Change* change : {&row.bandwidth_gb_s, &row.latency_ns, &row.bottleneck}) {
        if (const MetricValue* value = find_metric(point.metrics, change->name))
          change->*side = *value;
      }
      for (const auto& [key, value] : point.metrics)
        all.push_back({point.workload + "." + key, value});
    }
    return all;
  };
  const Readings before = read(a, &Change::a);
  for (Change& change : differences(before, read(b, &Change::b))) {
    const auto is = [&change](const char* key) { return change.name.ends_with(key); };
    (is(".time_ns")     ? comparison.time
     : is("_gb_s")      ? comparison.traffic
     : is("latency_ns") ? comparison.latency
                        : comparison.other)
        .push_back(std::move(change));
  }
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

void Comparison::sort_operations(OperationOrder by) {
  order = by;
  std::ranges::stable_sort(ops, {}, [by](const OperationChange& op) {
    const Change& duration = op.duration_ns;
    if (by == OperationOrder::start)
      return std::pair(false, std::get<double>(op.start_ns.a ? *op.start_ns.a : *op.start_ns.b));
    const std::optional<double> change =
        by == OperationOrder::time ? duration.difference() : duration.share();
    return std::pair(!op.is_in_both(), -std::abs(change.value_or(0)));
  });
}

Comparison compare_results(const std::string& a, const std::string& b) {
  const Node first = read_result(a);
  const Node second = read_result(b);
  if (is_bench_results(first) != is_bench_results(second))
    throw InputError(b, "the result of a run cannot be compared with those of `bench`");
  Comparison comparison{.file_a = a, .file_b = b};
  comparison.config = differences(config_readings(first), config_readings(second));
  comparison.workload = differences(workload_of(first), workload_of(second));
  if (is_bench_results(first)) {
    compare_benchmarks(first, second, comparison);
  } else {
    compare_runs(first, second, comparison);
  }
  return comparison;
}

}  // namespace millrace
