#include "sim/report/study/compare_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/csv.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/report/study/metric_format.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_operations = 200;

constexpr auto sections = std::to_array<std::pair<const char*, std::vector<Change> Comparison::*>>({
    {"config", &Comparison::config},
    {"workload", &Comparison::workload},
    {"time", &Comparison::time},
    {"traffic", &Comparison::traffic},
    {"latency", &Comparison::latency},
    {"other", &Comparison::other},
});

std::string inputs_table(const char* title, const std::vector<Change>& changes) {
  Table table({title, "A", "B"}, 3);
  for (const Change& change : changes) {
    const auto text_of = [&change](const std::optional<MetricValue>& value) {
      const std::size_t length = change.name.ends_with("sha256") ? 12 : std::string::npos;
      return value ? exact_text(*value).substr(0, length) : "-";
    };
    table.add({change.name, text_of(change.a), text_of(change.b)});
  }
  return table.text();
}

Table::Row with_cells(Table::Row row, const Change& change) {
  row.insert(row.end(), {metric_text(change.name, change.a), metric_text(change.name, change.b),
                         share_text(change)});
  return row;
}

std::string metrics_table(const char* title, const std::vector<Change>& changes) {
  Table table({title, "A", "B", "change"});
  for (const Change& change : changes) {
    // A part of the machine is idle if one side lacks it and the other never used it.
    const bool is_idle =
        change.a.value_or(0.0) == MetricValue(0.0) && change.b.value_or(0.0) == MetricValue(0.0);
    if (!is_idle || change.name == "time_ns") table.add(with_cells({change.name}, change));
  }
  return table.text();
}

double size_of(const OperationChange& op) {
  const Change& time = op.duration_ns;
  return std::abs(std::get<double>(time.b.value_or(0.0)) - std::get<double>(time.a.value_or(0.0)));
}

std::string operations_table(const std::vector<OperationChange>& ops) {
  std::vector<const OperationChange*> changed;
  for (const OperationChange& op : ops) {
    if (op.duration_ns.differs() || op.bytes.differs()) changed.push_back(&op);
  }
  std::ranges::stable_sort(changed, std::greater(), [](const auto* op) { return size_of(*op); });
  Table table({"Operations", "op", "time A", "time B", "change", "bytes A", "bytes B", "change"},
              2);
  for (std::size_t i = 0; i < std::min(changed.size(), most_operations); ++i) {
    const OperationChange& op = *changed[i];
    table.add(with_cells(with_cells({op.name, op.op}, op.duration_ns), op.bytes));
  }
  std::string text = table.text();
  if (changed.size() > most_operations) {
    text += fmt::format("and {} smaller changes; --json has them all\n",
                        grouped(changed.size() - most_operations));
  }
  if (changed.size() == ops.size()) return text;
  return text + fmt::format("\n{} of {} operations kept their duration and bytes.\n",
                            grouped(ops.size() - changed.size()), grouped(ops.size()));
}

}  // namespace

std::string summary_of(const Comparison& comparison) {
  std::string text =
      fmt::format("A: {}\nB: {}\n", printable(comparison.file_a), printable(comparison.file_b));
  text += comparison.config.empty() ? "\nThe configs are the same.\n"
                                    : inputs_table("Config", comparison.config);
  text += inputs_table("Workload", comparison.workload);
  const bool is_same = comparison.traffic.empty() && comparison.latency.empty() &&
                       comparison.other.empty() &&
                       std::ranges::none_of(comparison.time, &Change::differs) &&
                       std::ranges::none_of(comparison.ops, &OperationChange::differs);
  if (is_same) return text + "\nThe outcomes are the same.\n";
  text += metrics_table("Time", comparison.time) + metrics_table("Traffic", comparison.traffic) +
          metrics_table("Latency", comparison.latency) + operations_table(comparison.ops);
  if (comparison.other.empty()) return text;
  return text + fmt::format("\n{} further values changed; --json has them.\n",
                            grouped(comparison.other.size()));
}

void write_json(std::ostream& out, const Comparison& comparison) {
  Json document{{"version", 1}, {"a", comparison.file_a}, {"b", comparison.file_b}};
  for (const auto& [name, section] : sections) {
    Json& list = document[name] = Json::array();
    for (const Change& change : comparison.*section) list.push_back(json_of(change, "a", "b"));
  }
  Json& ops = document["ops"] = Json::array();
  for (const OperationChange& op : comparison.ops) {
    Json row{{"name", op.name}, {"op", op.op}};
    for (const Change* change : {&op.start_ns, &op.duration_ns, &op.bytes}) {
      (row[change->name] = json_of(*change, "a", "b")).erase("name");
    }
    ops.push_back(std::move(row));
  }
  write_document(out, document);
}

void write_csv(std::ostream& out, const Comparison& comparison) {
  const auto row_of = [](const char* section, const Change& change) {
    Json row{{"section", section}};
    row.update(json_of(change, "a", "b"));
    return row;
  };
  write_csv_header(out, row_of("", {}));
  for (const auto& [name, section] : sections) {
    for (const Change& change : comparison.*section) write_csv_row(out, row_of(name, change));
  }
  for (const OperationChange& op : comparison.ops) {
    for (Change change : {op.start_ns, op.duration_ns, op.bytes}) {
      change.name = "ops." + op.name + "." + change.name;
      write_csv_row(out, row_of("ops", change));
    }
  }
}

}  // namespace millrace
