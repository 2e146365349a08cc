#include "sim/report/study/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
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
constexpr std::size_t most_reasons = 10;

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

std::string speedup_text(const PointResult& point) {
  if (point.is_baseline) return "baseline";
  if (!point.speedup) return "-";
  return fmt::format("{}{:.2f}x", point.is_within_scatter == true ? scatter_sign : "",
                     *point.speedup);
}

std::string scatter_text(const PointResult& point) {
  const double time = point.amount("time_ns").value_or(0);
  return range_share_text(point.spread.range_of("time_ns", time), time);
}

// The table holds the first `most` points, and a sole baseline even if it ranks lower.
std::string table_of(const StudyResult& result, const Points& points, std::size_t most) {
  const std::vector<std::string> metrics = shown_metrics(result);
  Table::Row header = result.keys;
  header.insert(header.end(), metrics.begin(), metrics.end());
  header.emplace_back("speed-up");
  if (result.samples > 1) header.emplace_back("scatter of time");
  Table table(header, result.keys.size());
  const bool has_one_baseline = std::ranges::count_if(points, &PointResult::is_baseline) == 1;
  std::size_t rows = 0;
  for (const PointResult* point : points) {
    if (rows >= most && !(has_one_baseline && point->is_baseline)) continue;
    Table::Row row;
    for (const Setting& key : point->keys) row.push_back(key.value);
    for (const std::string& path : metrics)
      row.push_back(metric_text(path, metric_of(*point, path)));
    row.push_back(speedup_text(*point));
    if (result.samples > 1) row.push_back(scatter_text(*point));
    table.add(std::move(row));
    ++rows;
  }
  const std::size_t left_out = points.size() - rows;
  return table.text() + (left_out == 0 ? "" : fmt::format("and {} more\n", grouped(left_out)));
}

std::string text_of(const Objective& objective) {
  return printable((objective.maximise ? "highest " : "lowest ") + objective.name);
}

// Says whether the best point is really ahead of the others.
std::string ties_text(const StudyResult& result, const Points& ranked) {
  if (result.samples == 1 || ranked.size() < 2) return "";
  std::vector<std::size_t> ranks;
  for (std::size_t i = 1; i < ranked.size(); ++i) {
    if (ranked[i]->ties_with_best == true) ranks.push_back(i + 1);
  }
  if (ranks.empty()) return "The first point leads by more than the scatter.\n";
  const std::size_t left_out = ranks.size() - std::min(ranks.size(), most_best);
  ranks.resize(ranks.size() - left_out);
  return fmt::format("Within the scatter of the first point: number {}{}.\n",
                     fmt::join(ranks, ", "),
                     left_out == 0 ? "" : fmt::format(" and {} more", grouped(left_out)));
}

std::string workload_summary(const StudyResult& result, const std::string& workload) {
  Points points = result.ranking(workload);
  if (points.empty()) {
    const bool breaks_budgets = std::ranges::any_of(result.points, [&](const PointResult& point) {
      return point.workload == workload && !point.broken_budgets.empty();
    });
    return breaks_budgets ? fmt::format("\n{}: no point keeps its budgets\n", printable(workload))
                          : "";
  }
  std::string text =
      fmt::format("\n{}: best points, by {}", printable(workload), text_of(result.objectives[0])) +
      table_of(result, points, most_best) + ties_text(result, points);
  if (!result.has_front()) return text;
  std::erase_if(points, std::not_fn(&PointResult::is_on_front));
  std::vector<std::string> objectives;
  for (const Objective& objective : result.objectives) objectives.push_back(text_of(objective));
  return text +
         fmt::format("\n{}: Pareto front of {}", printable(workload),
                     fmt::join(objectives, " and ")) +
         table_of(result, points, most_on_front);
}

std::string budgets_text(const PointResult& point) {
  return printable(fmt::format("{}", fmt::join(point.broken_budgets, "; ")));
}

// Lists the points whose reason is not empty.
std::string points_with_reasons(const StudyResult& result, const std::string& title,
                                const std::function<std::string(const PointResult&)>& reason_of) {
  std::string text;
  std::size_t count = 0;
  for (const PointResult& point : result.points) {
    const std::string reason = reason_of(point);
    if (reason.empty() || ++count > most_reasons) continue;
    text += fmt::format("{}\n  {}\n", printable(point.label()), reason);
  }
  if (count > most_reasons) text += fmt::format("and {} more\n", grouped(count - most_reasons));
  return count == 0 ? "" : "\n" + title + "\n" + text;
}

Json cell_of(const Setting& key) {
  const std::optional<long double> number = parse_number(key.value);
  const bool is_exact = number && exact_text(static_cast<double>(*number)) == key.value;
  return is_exact ? number_json(static_cast<double>(*number)) : Json(key.value);
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// A swept quantity's column of numbers, which is named like a metric: "l2.size_bytes".
struct AmountColumn {
  std::string key;
  const UnitSystem* units;
  const char* suffix;
  double per_unit;  // So many of the quantity's smallest unit make the column's.
};
using AmountColumns = std::vector<AmountColumn>;

// A key whose values come in two kinds of unit, as a delay's may, gets a column for each.
AmountColumns amount_columns(const StudyResult& result) {
  AmountColumns columns;
  for (const std::string& key : result.keys) {
    if (key == "variant" || key == "config") continue;
    for (const AmountColumn& column : {AmountColumn{key, &size_units, "_bytes", 1},
                                       {key, &time_units, "_ns", 1e3},
                                       {key, &cycle_units, "_cycles", 1},
                                       {key, &frequency_units, "_hz", 1},
                                       {key, &bandwidth_units, "_gb_s", 1e9}}) {
      if (std::ranges::any_of(result.points, [&](const PointResult& point) {
            return units_of(find_setting(point.keys, key)->value) == column.units;
          })) {
        columns.push_back(column);
      }
    }
  }
  return columns;
}

Json amount_cell(const AmountColumn& column, const PointResult& point) {
  const Setting* setting = find_setting(point.keys, column.key);
  if (setting == nullptr || units_of(setting->value) != column.units) return nullptr;
  return number_json(*amount_of(setting->value) / column.per_unit);
}

Json row_of(const StudyResult& result, const AmountColumns& amounts, const PointResult& point) {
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
  // Scripts may know the other columns by their positions, so these come last.
  for (const AmountColumn& column : amounts)
    row[column.key + column.suffix] = amount_cell(column, point);
  if (result.has_budgets) {
    row["within_budget"] = point.ok() ? Json(point.broken_budgets.empty()) : Json();
    row["broken_budgets"] = text_or_null(budgets_text(point));
  }
  if (result.samples > 1) {
    row["within_scatter"] = flag_json(point.is_within_scatter);
    row["ties_with_best"] = flag_json(point.ties_with_best);
  }
  return row;
}

}  // namespace

std::string summary_of(const StudyResult& result) {
  std::string text =
      fmt::format("{}: {}", printable(result.name), counted_points(result.points.size()));
  if (result.failed() != 0) text += fmt::format(", {} failed", grouped(result.failed()));
  if (const std::size_t over =
          result.points.size() - std::ranges::count(result.points, "", budgets_text);
      over != 0)
    text += fmt::format(", {} outside the budgets", grouped(over));
  if (result.unfinished != 0)
    text += fmt::format(", and {} left to other shards", grouped(result.unfinished));
  if (!result.description.empty()) text += "\n" + printable(result.description);
  text += "\nSpeed-up is over ";
  text += result.baseline.empty() ? "the first point of each workload"
                                  : printable(to_text(result.baseline));
  const bool is_partial = !result.baseline.empty() && result.baseline.size() < result.keys.size();
  text += is_partial ? ", all else being equal.\n" : ".\n";
  if (result.samples > 1) {
    text +=
        fmt::format("Each point has {} samples, and {} marks a speed-up within their scatter.\n",
                    result.samples, scatter_sign);
  }
  for (const std::string& workload : result.workloads) text += workload_summary(result, workload);
  return text + points_with_reasons(result, "Outside the budgets, and not ranked", budgets_text) +
         points_with_reasons(result, "Failed", std::mem_fn(&PointResult::failure));
}

void write_csv(std::ostream& out, const StudyResult& result) {
  const AmountColumns amounts = amount_columns(result);
  write_csv_header(out, row_of(result, amounts, {}));
  for (const PointResult& point : result.points) write_csv_row(out, row_of(result, amounts, point));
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
  const AmountColumns amounts = amount_columns(result);
  for (const PointResult& point : result.points)
    document["points"].push_back(row_of(result, amounts, point));
  write_document(out, document);
}

}  // namespace millrace
