#include "sim/report/study/sweep_table.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/files/csv.hpp"
#include "sim/io/json/document.hpp"
#include "sim/io/quantity.hpp"
#include "sim/report/study/metric_format.hpp"

namespace millrace {
namespace {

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
  for (const std::string& path : result.metrics) row[path] = json_of(point.metric(path));
  row["speedup"] = number_json(point.speedup);
  if (result.has_front()) row["pareto"] = point.is_on_front;
  row["reason"] = text_or_null(point.failure);
  row["result"] = text_or_null(point.file);
  // Scripts may know the other columns by their positions, so these come last.
  for (const AmountColumn& column : amounts)
    row[column.key + column.suffix] = amount_cell(column, point);
  if (result.has_budgets) {
    row["within_budget"] = point.ok() ? Json(point.broken_budgets.empty()) : Json();
    row["broken_budgets"] = text_or_null(point.budgets_text());
  }
  if (result.samples > 1) {
    row["within_scatter"] = flag_json(point.is_within_scatter);
    row["ties_with_best"] = flag_json(point.ties_with_best);
  }
  return row;
}

}  // namespace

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
