#include "sim/study/fit/read_row.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/files/catalog.hpp"
#include "sim/io/files/table_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/result/study/limits.hpp"
#include "sim/result/study/measured_units.hpp"
#include "sim/study/read_axes.hpp"

namespace millrace {
namespace {

bool flag_in(const Node& row, std::string_view key) {
  const std::optional<Node> node = row.find(key);
  return node && node->flag();
}

std::string text_in(const Node& row, std::string_view key) {
  const std::optional<Node> node = row.find(key);
  return node ? node->text() : "";
}

double positive_number(const Node& node) {
  if (node.number() <= 0) node.expected("a number above 0");
  return static_cast<double>(node.number());
}

// A tolerance is a fraction, or a percentage as studies and spreadsheets write it.
double read_share(const Node& node) {
  if (!node.is_text()) return positive_number(node);
  const std::optional<double> share = parse_percentage(node.text());
  if (share.value_or(0) <= 0) node.expected(R"(a fraction above 0, or a share such as "5%")");
  return *share;
}

std::vector<std::string> assignments_in(const Node& row, std::string_view field,
                                        const std::filesystem::path& folder) {
  std::vector<std::string> all;
  const std::optional<Node> values = row.find(field);
  for (auto& [key, value] : values ? read_settings(*values) : Settings()) {
    if (key == "dram.device" && std::ranges::count(device_catalog.names(), value) == 0)
      value = device_catalog.resolve(value, values->where(), folder).string();
    all.push_back(fmt::format("{}={}", key, value));
  }
  return all;
}

Experiment read_experiment(const Node& row, const std::filesystem::path& folder) {
  Experiment experiment{.bench = trimmed(text_in(row, "bench")),
                        .params = assignments_in(row, "params", folder),
                        .settings = assignments_in(row, "set", folder)};
  const std::optional<Node> workload = row.find("workload");
  if (workload.has_value() != experiment.bench.empty())
    row.fail("give either a 'workload' or a 'bench'");
  if (workload) {
    experiment.workload =
        workload_catalog.resolve(workload->text(), workload->where(), folder).string();
  } else if (!experiment.params.empty()) {
    row.fail(fmt::format("a point of `bench` has no parameters, but got {}",
                         fmt::join(experiment.params, ", ")));
  }
  return experiment;
}

// The figure may bring its own unit, as "12.5 us" does.
void read_figure(const Node& node, Measurement& row) {
  if (!node.is_text()) {
    row.measured = positive_number(node);
    return;
  }
  const std::optional<NumberAndUnit> parts = split_number(trimmed(node.text()));
  const long double number = parts ? parse_number(parts->number).value_or(0) : 0;
  if (number <= 0) node.expected("a number above 0, with or without a unit");
  row.measured = static_cast<double>(number);
  if (!parts->unit.empty()) row.unit = parts->unit;
}

std::string usual_metric(const Node& node, const Measurement& row) {
  const std::optional<MeasuredUnit> unit = find_measured_unit(row.unit);
  const std::vector<std::string> usual =
      row.probe.experiment.bench.empty()
          ? std::vector<std::string>{"time_ns", "cycles", "energy_pj", "average_power_w",
                                     "area_mm2"}
          : std::vector<std::string>{"latency_ns", "bandwidth_gb_s"};
  for (const std::string& metric : usual) {
    if (unit && metric.ends_with(unit->suffix)) return metric;
  }
  node.fail(row.unit.empty() ? "the figure has no unit; give a 'unit' such as us, or a 'metric'"
                             : "the unit '" + row.unit + "' does not tell the 'metric'; give one");
}

// Without a scale of the row's own, the metric is converted to the row's unit. A unit that is not
// known is only a label, and so are cycles, which may be those of a clock of 1 GHz.
void convert_unit(const Node& node, Measurement& row) {
  const std::optional<MeasuredUnit> simulated = unit_of_metric(row.probe.metric);
  if (!simulated) return;
  if (row.unit.empty()) row.unit = simulated->name;
  const std::optional<MeasuredUnit> measured = find_measured_unit(row.unit);
  if (measured && measured->suffix == simulated->suffix) {
    row.probe.scale = simulated->size / measured->size;
  } else if (measured && measured->suffix != "cycles") {
    node.fail(fmt::format("'{}' is in {}, which does not convert to '{}'; give a 'scale'",
                          row.probe.metric, simulated->name, row.unit));
  }
}

void fill_in_names(Measurement& row) {
  const Experiment& experiment = row.probe.experiment;
  const std::string workload = std::filesystem::path(experiment.workload).stem().string();
  if (row.group.empty())
    row.group = workload + experiment.bench.substr(0, experiment.bench.find('/'));
  if (!row.name.empty()) return;
  row.name = workload + experiment.bench;
  for (const auto* values : {&experiment.params, &experiment.settings}) {
    for (const std::string& value : *values) row.name += " " + value;
  }
  row.name += "/" + row.probe.metric;
}

}  // namespace

Measurement read_measurement(const Node& node, const std::filesystem::path& folder) {
  Measurement row{.name = text_in(node, "name"),
                  .group = text_in(node, "group"),
                  .where = node.where(),
                  .probe = {.experiment = read_experiment(node, folder),
                            .metric = trimmed(text_in(node, "metric")),
                            .inverse = flag_in(node, "inverse")},
                  .unit = trimmed(text_in(node, "unit")),
                  .relative_to = text_in(node, "relative_to"),
                  .fitted = flag_in(node, "fitted"),
                  .slow = flag_in(node, "slow")};
  read_figure(node.at("measured"), row);
  if (row.probe.metric.empty()) row.probe.metric = usual_metric(node, row);
  if (const std::optional<Node> scale = node.find("scale")) {
    row.probe.scale = positive_number(*scale);
  } else if (!row.probe.inverse) {
    convert_unit(node, row);
  }
  if (const std::optional<Node> kind = node.find("kind"))
    row.kind = static_cast<ReferenceKind>(kind->choice("kind", reference_kind_names));
  if (const std::optional<Node> tolerance = node.find("tolerance"))
    row.tolerance = read_share(*tolerance);
  fill_in_names(row);
  return row;
}

}  // namespace millrace
