#include "sim/report/study/sweep_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/csv.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/io/quantity.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

using Points = std::vector<const PointResult*>;

constexpr std::size_t most_best = 12;
constexpr std::size_t most_on_front = 40;
constexpr std::size_t most_failures = 10;

std::optional<MetricValue> metric_of(const PointResult& point, const std::string& path) {
  const MetricValue* value = find_metric(point.metrics, path);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::vector<std::string> shown_metrics(const StudyResult& result) {
  std::vector<std::string> wanted{"time_ns"};
  const auto iterates = [](const PointResult& point) {
    return point.amount("iterations_per_s") > 0.0;
  };
  if (std::ranges::any_of(result.points, iterates)) wanted.emplace_back("iterations_per_s");
  for (const Objective& objective : result.objectives) wanted.push_back(objective.name);
  wanted.emplace_back("bottleneck");
  std::vector<std::string> shown;
  for (const std::string& name : wanted) {
    if (std::ranges::count(result.metrics, name) > std::ranges::count(shown, name))
      shown.push_back(name);
  }
  return shown;
}

// The table holds the first `most` points, and a sole baseline even if it ranks lower.
std::string table_of(const StudyResult& result, const Points& points, std::size_t most) {
  const std::vector<std::string> metrics = shown_metrics(result);
  Table::Row header = result.keys;
  header.insert(header.end(), metrics.begin(), metrics.end());
  header.emplace_back("speed-up");
  Table table(header, result.keys.size());
  const bool has_one_baseline = std::ranges::count_if(points, &PointResult::is_baseline) == 1;
  std::size_t rows = 0;
  for (const PointResult* point : points) {
    if (rows >= most && !(has_one_baseline && point->is_baseline)) continue;
    Table::Row row;
    for (const Setting& key : point->keys) row.push_back(key.value);
    for (const std::string& path : metrics)
      row.push_back(metric_text(path, metric_of(*point, path)));
    const std::string speedup = point->speedup ? fmt::format("{:.2f}x", *point->speedup) : "-";
    row.push_back(point->is_baseline ? "baseline" : speedup);
    table.add(std::move(row));
    ++rows;
  }
  const std::size_t left_out = points.size() - rows;
  return table.text() + (left_out == 0 ? "" : fmt::format("and {} more\n", grouped(left_out)));
}

std::string text_of(const Objective& objective) {
  return printable((objective.maximise ? "highest " : "lowest ") + objective.name);
}

std::string workload_summary(const StudyResult& result, const std::string& workload) {
  Points points = result.ranking(workload);
  if (points.empty()) return "";
  std::string text =
      fmt::format("\n{}: best points, by {}", printable(workload), text_of(result.objectives[0])) +
      table_of(result, points, most_best);
  if (!result.has_front()) return text;
  std::erase_if(points, std::not_fn(&PointResult::is_on_front));
  std::vector<std::string> objectives;
  for (const Objective& objective : result.objectives) objectives.push_back(text_of(objective));
  return text +
         fmt::format("\n{}: Pareto front of {}", printable(workload),
                     fmt::join(objectives, " and ")) +
         table_of(result, points, most_on_front);
}

std::string failures_of(const StudyResult& result) {
  std::string text;
  std::size_t count = 0;
  for (const PointResult& point : result.points) {
    if (point.ok() || ++count > most_failures) continue;
    text += fmt::format("{}\n  {}\n", printable(point.label()), point.failure);
  }
  if (count > most_failures) text += fmt::format("and {} more\n", grouped(count - most_failures));
  return count == 0 ? "" : "\nFailed\n" + text;
}

Json cell_of(const Setting& key) {
  const std::optional<long double> number = parse_number(key.value);
  const bool is_exact = number && exact_text(static_cast<double>(*number)) == key.value;
  return is_exact ? number_json(static_cast<double>(*number)) : Json(key.value);
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json row_of(const StudyResult& result, const PointResult& point) {
  Json row{{"workload", point.workload}};
  for (const std::string& key : result.keys) {
    const Setting* setting = find_setting(point.keys, key);
    row[key] = setting != nullptr ? cell_of(*setting) : Json();
  }
  row["status"] = point.ok() ? "ok" : "failed";
  for (const std::string& path : result.metrics) row[path] = json_of(metric_of(point, path));
  row["speedup"] = number_json(point.speedup);
  if (result.has_front()) row["pareto"] = point.is_on_front;
  row["reason"] = text_or_null(point.failure);
  row["result"] = text_or_null(point.file);
  return row;
}

}  // namespace

std::string summary_of(const StudyResult& result) {
  std::string text =
      fmt::format("{}: {}", printable(result.name), counted_points(result.points.size()));
  if (result.failed() != 0) text += fmt::format(", {} failed", grouped(result.failed()));
  if (result.unfinished != 0)
    text += fmt::format(", and {} left to other shards", grouped(result.unfinished));
  if (!result.description.empty()) text += "\n" + printable(result.description);
  text += "\nSpeed-up is over ";
  text += result.baseline.empty() ? "the first point of each workload"
                                  : printable(to_text(result.baseline));
  const bool is_partial = !result.baseline.empty() && result.baseline.size() < result.keys.size();
  text += is_partial ? ", all else being equal.\n" : ".\n";
  for (const std::string& workload : result.workloads) text += workload_summary(result, workload);
  return text + failures_of(result);
}

void write_csv(std::ostream& out, const StudyResult& result) {
  write_csv_header(out, row_of(result, {}));
  for (const PointResult& point : result.points) write_csv_row(out, row_of(result, point));
}

void write_json(std::ostream& out, const StudyResult& result) {
  Json document{{"version", 1},
                {"study", result.name},
                {"keys", result.keys},
                {"baseline", Json::object()},
                {"objectives", Json::object()},
                {"unfinished", result.unfinished},
                {"points", Json::array()}};
  for (const Setting& key : result.baseline) document["baseline"][key.key] = cell_of(key);
  for (const Objective& objective : result.objectives) {
    document["objectives"][objective.name] = objective.maximise ? "max" : "min";
  }
  for (const PointResult& point : result.points)
    document["points"].push_back(row_of(result, point));
  write_document(out, document);
}

}  // namespace millrace
