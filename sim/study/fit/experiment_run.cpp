#include "sim/study/fit/experiment_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/study/bench_figures.hpp"
#include "sim/result/study/readings.hpp"
#include "sim/study/bench/bench.hpp"
#include "sim/study/run.hpp"

namespace millrace {
namespace {

// An item of a list goes by its place or by its `name`. Keys and names may have dots of their own.
std::optional<double> number_at(const Json& value, std::string_view path) {
  if (path.empty()) return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  if (!value.is_structured()) return std::nullopt;
  for (const auto& item : value.items()) {
    const bool is_named = value.is_array() && item.value().contains("name");
    for (const std::string& key : {item.key(), is_named ? item.value().value("name", "") : ""}) {
      if (key.empty() || (path != key && !path.starts_with(key + "."))) continue;
      const std::string_view rest = path.substr(std::min(path.size(), key.size() + 1));
      if (const std::optional<double> number = number_at(item.value(), rest)) return number;
    }
  }
  return std::nullopt;
}

Json figures_of_point(const Config& config, const std::string& id) {
  const std::vector<BenchPoint> points = bench_points(config, {id});
  if (points.size() > 1) {
    throw InputError("bench", fmt::format("'{}' names {} points; give a whole id, such as '{}'", id,
                                          points.size(), points.front().id()));
  }
  const BenchResult result = run_bench(config, points).front();
  if (!result.figures) throw SimulationError(result.failure);
  return bench_figures().json(result);
}

Json figures_of_workload(const Config& config, const Experiment& experiment, bool with_ops) {
  const Result result = run(config, *open_workload(experiment.workload, experiment.params));
  Json figures = head_json(result);
  figures["ops"] = Json::array();
  for (std::size_t row = 0; with_ops && row < result.ops.size(); ++row)
    figures["ops"].push_back(operation_json(result, row));
  return figures;
}

Json value_of_metric(const Node& figures, const std::string& metric, bool is_of_bench) {
  if (const std::optional<double> number = number_at(figures.json(), metric)) return *number;
  constexpr std::string_view minus = " - ";
  if (const std::size_t sign = metric.rfind(minus); sign != std::string::npos) {
    const Json first = value_of_metric(figures, metric.substr(0, sign), is_of_bench);
    const Json second = value_of_metric(figures, metric.substr(sign + minus.size()), is_of_bench);
    if (first.is_number() && second.is_number()) return first.get<double>() - second.get<double>();
    return first.is_number() ? second : first;
  }
  // These are the paths that a study takes, which add `duration_ns` and places in brackets.
  const Readings readings =
      is_of_bench ? flatten(figures) : select_metrics(figures, {"*", "ops", metric});
  std::vector<std::string> names;
  for (const auto& [path, value] : readings) {
    const auto* number = std::get_if<double>(&value);
    if (number != nullptr && path == metric) return *number;
    if (number != nullptr) names.push_back(path);
  }
  return unknown_name("metric", metric, names);
}

}  // namespace

JsonPtr run_experiment(const Config& config, const Experiment& experiment,
                       const std::vector<std::string>& metrics) {
  const bool is_of_bench = !experiment.bench.empty();
  const bool with_ops = std::ranges::any_of(metrics, [](const std::string& each) {
    return each.starts_with("ops") || each.find(" - ops") != std::string::npos;
  });
  const Node figures(
      std::make_shared<Json>(is_of_bench ? figures_of_point(config, experiment.bench)
                                         : figures_of_workload(config, experiment, with_ops)),
      "the result");
  auto values = std::make_shared<Json>();
  for (const std::string& metric : metrics)
    (*values)[metric] = value_of_metric(figures, metric, is_of_bench);
  return values;
}

}  // namespace millrace
