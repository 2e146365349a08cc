#include "sim/report/study/compare_report.hpp"

#include <fmt/core.h>

#include <algorithm>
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
constexpr std::size_t most_lone_operations = 20;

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

std::string time_change_text(const Change& time) {
  const double difference = time.difference().value_or(0);
  if (difference == 0) return "";
  return (difference < 0 ? "-" : "+") + metric_text(time.name, std::abs(difference));
}

std::string rows_left_out(std::size_t rows, std::size_t most) {
  return rows <= most ? ""
                      : fmt::format("and {} more; --json has them all\n", grouped(rows - most));
}

std::string changed_operations(const std::vector<OperationChange>& ops) {
  Table table(
      {"Operations", "op", "time A", "time B", "change", "bytes A", "bytes B", "change", "B - A"},
      2);
  std::size_t rows = 0;
  for (const OperationChange& op : ops) {
    if (!op.is_changed() || ++rows > most_operations) continue;
    Table::Row row = with_cells(with_cells({op.name, op.op}, op.duration_ns), op.bytes);
    row.push_back(time_change_text(op.duration_ns));
    table.add(std::move(row));
  }
  return table.text() + rows_left_out(rows, most_operations);
}

std::string lone_operations(const char* title, const std::vector<OperationChange>& ops,
                            std::optional<MetricValue> Change::* side) {
  Table table({title, "op", "time", "bytes"}, 2);
  std::size_t rows = 0;
  for (const OperationChange& op : ops) {
    if (op.is_in_both() || !(op.duration_ns.*side) || ++rows > most_lone_operations) continue;
    table.add({op.name, op.op, metric_text("duration_ns", op.duration_ns.*side),
               metric_text("bytes", op.bytes.*side)});
  }
  return table.text() + rows_left_out(rows, most_lone_operations);
}

std::string operation_counts(const std::vector<OperationChange>& ops) {
  const auto count = [&ops](auto holds) -> std::size_t {
    return std::ranges::count_if(ops, holds);
  };
  if (ops.empty()) return "";
  const std::size_t both = count(&OperationChange::is_in_both);
  const std::size_t changed = count(&OperationChange::is_changed);
  const std::size_t scattered = count([](const OperationChange& op) {
    return op.is_changed() && !op.bytes.differs() && op.duration_ns.within_scatter == true;
  });
  const std::size_t only_a = count([](const OperationChange& op) { return !op.duration_ns.b; });
  std::string text =
      fmt::format("{} of {} operations kept their duration and bytes, and {} changed",
                  grouped(both - changed), grouped(both), grouped(changed));
  if (scattered != 0) text += fmt::format(", {} of them within the scatter", grouped(scattered));
  if (both != ops.size()) {
    text += fmt::format(". Besides, only A has {} and only B has {}", grouped(only_a),
                        grouped(ops.size() - both - only_a));
  }
  return '\n' + wrapped(text + ".");
}

std::string operations_summary(const Comparison& comparison) {
  Comparison sorted{.ops = comparison.ops};
  if (!comparison.order) sorted.sort_operations(OperationOrder::time);
  return changed_operations(sorted.ops) + lone_operations("Only in A", sorted.ops, &Change::a) +
         lone_operations("Only in B", sorted.ops, &Change::b) + operation_counts(sorted.ops);
}

// Says whether the change in time is real, or how to find that out.
std::string time_verdict(const Comparison& comparison) {
  // Up to this share, streams that meet in DRAM can move a run's time.
  constexpr double doubtful = 0.05;
  const auto time = std::ranges::find(comparison.time, "time_ns", &Change::name);
  if (time == comparison.time.end() || time->share().value_or(0) == 0) return "";
  std::string text =
      fmt::format("B takes {} {} than A", share_text({"", time->a, time->b}).substr(1),
                  *time->share() < 0 ? "less time" : "longer");
  if (!comparison.is_sampled()) {
    const bool is_small = std::abs(*time->share()) < doubtful;
    return '\n' +
           wrapped(text +
                   (is_small ? ". Run both with --samples to see whether that is real." : "."));
  }
  const auto scatter = [](const Spread& spread, const MetricValue& plain) {
    return spread.is_sampled()
               ? range_text("time_ns", spread.range_of("time_ns", std::get<double>(plain)))
               : "no samples";
  };
  return '\n' +
         wrapped(fmt::format(
             "{}, which is {} the scatter (A: {}; B: {}). {} marks the changes within the scatter.",
             text, *time->within_scatter ? "within" : "beyond",
             scatter(comparison.spread_a, *time->a), scatter(comparison.spread_b, *time->b),
             scatter_sign));
}

std::string benchmarks_summary(const std::vector<BenchChange>& points) {
  Table table({"Point", "A", "B", "change", "latency A", "latency B", "change", "limited by"});
  table.align_left(7);
  std::size_t both = 0;
  std::size_t kept = 0;
  for (const auto& [id, bandwidth, latency, bottleneck] : points) {
    if (!bandwidth.difference()) continue;
    ++both;
    if (!bandwidth.differs() && !latency.differs()) {
      ++kept;
      continue;
    }
    Table::Row row = with_cells(with_cells({id}, bandwidth), latency);
    row.push_back(
        (bottleneck.a && bottleneck.differs() ? metric_text("", bottleneck.a) + " > " : "") +
        metric_text("", bottleneck.b));
    table.add(std::move(row));
  }
  return table.text() + fmt::format("\n{} of {} points kept their bandwidth and latency{}.\n",
                                    grouped(kept), grouped(both),
                                    both == points.size()
                                        ? ""
                                        : fmt::format("; {} more failed or are on one side only",
                                                      grouped(points.size() - both)));
}

const char* status_of(const OperationChange& op) {
  if (op.is_in_both()) return op.is_changed() ? "changed" : "same";
  return op.duration_ns.a ? "only_a" : "only_b";
}

}  // namespace

std::string summary_of(const Comparison& comparison) {
  std::string text =
      fmt::format("A: {}\nB: {}\n", printable(comparison.file_a), printable(comparison.file_b));
  text += time_verdict(comparison);
  text += comparison.config.empty() ? "\nThe configs are the same.\n"
                                    : inputs_table("Config", comparison.config);
  text += inputs_table("Workload", comparison.workload);
  const bool is_same = comparison.traffic.empty() && comparison.latency.empty() &&
                       comparison.other.empty() &&
                       std::ranges::none_of(comparison.time, &Change::differs) &&
                       std::ranges::none_of(comparison.ops, &OperationChange::differs);
  if (is_same) return text + "\nThe outcomes are the same.\n";
  if (!comparison.benchmarks.empty()) return text + benchmarks_summary(comparison.benchmarks);
  text += metrics_table("Time", comparison.time) + metrics_table("Traffic", comparison.traffic) +
          metrics_table("Latency", comparison.latency) + operations_summary(comparison);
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
    Json row{{"name", op.name}, {"op", op.op}, {"status", status_of(op)}};
    for (const Change* change : {&op.start_ns, &op.duration_ns, &op.bytes}) {
      (row[change->name] = json_of(*change, "a", "b")).erase("name");
    }
    row["duration_ns"]["change"] = number_json(op.duration_ns.difference());
    ops.push_back(std::move(row));
  }
  write_document(out, document);
}

void write_csv(std::ostream& out, const Comparison& comparison) {
  const auto row_of = [&comparison](const char* section, const Change& change) {
    Json row{{"section", section}};
    row.update(json_of(change, "a", "b"));
    if (comparison.is_sampled()) row["within_scatter"] = flag_json(change.within_scatter);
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
