#include "sim/study/fit/columns.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "sim/result/result_layout.hpp"
#include "sim/result/study/bench_figures.hpp"
#include "sim/result/study/measured_units.hpp"
#include "sim/result/study/readings.hpp"

namespace millrace {
namespace {

using ColumnRole = TableColumn::Role;

const std::vector<std::string_view> remark_headers{
    "", "#", "ignore", "note", "notes", "comment", "comments", "remark", "remarks", "date"};
// These say that a column was measured, and leave its metric to its unit.
const std::vector<std::string_view> figure_headers{"measured", "time",     "latency", "duration",
                                                   "runtime",  "elapsed",  "power",   "energy",
                                                   "area",     "bandwidth"};

bool has_key_named(const ResultKey& key, const std::string& name) {
  return key.kind == KeyKind::open || std::ranges::any_of(key.members, [&](const ResultKey& each) {
           return each.name == name || has_key_named(each, name);
         });
}

// This tells a metric from a config key, which may start alike. Only a run shows that it exists.
bool is_result_metric(const std::string& path) {
  static const ResultKey layout = result_layout();
  const std::size_t dot = path.find('.');
  const auto top = std::ranges::find(layout.members, path.substr(0, dot), &ResultKey::name);
  if (top == layout.members.end()) return false;
  if (dot == std::string::npos) return top->members.empty() && is_outcome(path);
  return top->name == "ops" || has_key_named(*top, path.substr(path.rfind('.') + 1));
}

std::optional<TableColumn> measured_column(const NameAndUnit& header, const std::string& whole,
                                           bool is_of_bench) {
  const std::string name = boost::to_lower_copy(header.name);
  const std::optional<MeasuredUnit> unit = find_measured_unit(header.unit);
  for (const std::string& metric :
       {whole, header.name, name, unit ? header.name + unit->suffix : "",
        unit ? name + unit->suffix : ""}) {
    if (is_of_bench ? is_bench_metric(metric) : is_result_metric(metric))
      return TableColumn{ColumnRole::measured, metric, header.unit};
  }
  if (std::ranges::count(figure_headers, name) == 0) return std::nullopt;
  return TableColumn{ColumnRole::measured, "", header.unit};
}

}  // namespace

bool is_bench_metric(const std::string& metric) {
  static const Json figures = bench_figures().json({.figures = BenchFigures{}});
  return figures.contains(metric) && figures[metric].is_number();
}

TableColumn column_of(const std::string& header, const std::string& meaning,
                      const ParamValues& declared, bool is_of_bench) {
  const NameAndUnit own = split_unit(header);
  NameAndUnit parts = split_unit(meaning);
  // A parameter or a key may end like a unit, so only one in brackets is taken off.
  const std::string key = parts.is_bracketed ? parts.name : meaning;
  const std::string cell_unit = parts.is_bracketed ? parts.unit : own.is_bracketed ? own.unit : "";
  std::string word = boost::to_lower_copy(key);
  std::ranges::replace(word, ' ', '_');

  if (word.starts_with("params.")) return {ColumnRole::param, key.substr(7), cell_unit};
  if (word.starts_with("set.")) return {ColumnRole::setting, key.substr(4), cell_unit};
  if (word == "config" || (word != "measured" && std::ranges::count(plain_row_fields, word) != 0))
    return {ColumnRole::field, word};
  if (declared.contains(key)) return {ColumnRole::param, key, cell_unit};
  for (const auto& [name, value] : declared) {
    if (boost::iequals(name, word)) return {ColumnRole::param, name, cell_unit};
  }
  if (std::ranges::count(remark_headers, word) != 0) return {};
  // No other key of a config lacks a dot.
  if (word == "chips") return {ColumnRole::setting, word};
  if (word == "model") return {ColumnRole::field, "workload"};
  if (std::optional<TableColumn> column = measured_column(parts, meaning, is_of_bench)) {
    if (!parts.is_bracketed && !own.unit.empty()) column->unit = own.unit;
    return *column;
  }
  if (key.find('.') != std::string::npos) return {ColumnRole::setting, key, cell_unit};
  return {ColumnRole::param, word, cell_unit};
}

}  // namespace millrace
