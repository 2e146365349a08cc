#include "sim/study/fit/row_simulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/process/children.hpp"
#include "sim/machine/config.hpp"
#include "sim/study/concatenated.hpp"
#include "sim/study/fit/experiment_run.hpp"

namespace millrace {
namespace {

std::vector<const Probe*> probes_of(const Measurement& row) {
  if (row.base) return {&row.probe, &*row.base};
  return {&row.probe};
}

[[noreturn]] void fail_row(const Measurement& row, const std::string& message) {
  throw InputError(fmt::format("{} ({})", row.where, row.name), message);
}

}  // namespace

RowSimulator::RowSimulator(const Measurements& measurements, SimulatorOptions options)
    : config_(measurements.config), options_(std::move(options)) {
  load_config(config_, options_.settings);
  for (const Measurement& row : measurements.rows) {
    for (const Probe* probe : probes_of(row)) {
      check_row(row, probe->experiment);
      metrics_[probe->experiment].push_back(probe->metric);
    }
  }
}

// Opening a model can take a second, so rows that differ only in their values share a check.
void RowSimulator::check_row(const Measurement& row, const Experiment& experiment) {
  Experiment form = experiment;
  form.bench.clear();
  for (std::string& param : form.params) param.erase(param.find('='));
  if (std::ranges::count(checked_, form) != 0) return;
  checked_.push_back(form);
  try {
    load_config(config_, concatenated(options_.settings, experiment.settings));
    if (experiment.workload.empty()) return;
    const std::unique_ptr<Workload> workload =
        open_workload(experiment.workload, experiment.params);
    if (options_.on_workload) options_.on_workload(*workload);
  } catch (const InputError& error) {
    fail_row(row, error.what());
  }
}

std::string RowSimulator::first_failure() const {
  for (const auto& [key, outcome] : outcomes_) {
    if (!outcome.failure.empty())
      return fmt::format("with {}: {}", fmt::join(key.first, ", "), outcome.failure);
  }
  return "";
}

std::vector<std::string> RowSimulator::settings_of(const Variant& variant) const {
  return concatenated(options_.settings, variant);
}

RowSimulator::Figures RowSimulator::simulate(const std::vector<Measurement>& rows,
                                             const Variant& variant) {
  // A run that failed in a trial is made again, to report it.
  std::erase_if(outcomes_, [&variant](const auto& each) {
    return each.first.first == variant && !each.second.failure.empty();
  });
  run_missing(rows, {variant}, true);
  return *figures_of(rows, variant);
}

std::vector<std::optional<RowSimulator::Figures>> RowSimulator::try_variants(
    const std::vector<Measurement>& rows, const std::vector<Variant>& variants) {
  run_missing(rows, variants, false);
  std::vector<std::optional<Figures>> figures;
  for (const Variant& variant : variants) figures.push_back(figures_of(rows, variant));
  return figures;
}

std::string RowSimulator::run_in_child(const RunKey& key) const {
  const auto& [variant, experiment] = key;
  const Config config =
      load_config(config_, concatenated(settings_of(variant), experiment.settings));
  const JsonPtr values = run_experiment(config, experiment, metrics_.at(experiment));
  for (const auto& item : values->items()) {
    if (item.value().is_string()) throw SimulationError(item.value().get<std::string>());
    if (item.value() <= 0)
      throw SimulationError("the result has no number above 0 at '" + item.key() + "'");
  }
  return json_text(*values);
}

void RowSimulator::run_missing(const std::vector<Measurement>& rows,
                               const std::vector<Variant>& variants, bool must_succeed) {
  std::vector<std::pair<RunKey, const Measurement*>> runs;
  for (const Variant& variant : variants) {
    for (const Measurement& row : rows) {
      for (const Probe* probe : probes_of(row)) {
        RunKey key{variant, probe->experiment};
        if (outcomes_.try_emplace(key).second) runs.emplace_back(std::move(key), &row);
      }
    }
  }
  std::size_t done = 0;
  run_in_children(
      runs.size(), [&](std::size_t index) { return run_in_child(runs[index].first); },
      {options_.jobs},
      [&](std::size_t index, const ChildOutcome& child) {
        if (!child.succeeded && must_succeed) fail_row(*runs[index].second, child.output);
        RunOutcome& outcome = outcomes_.at(runs[index].first);
        if (child.succeeded) {
          Json::parse(child.output).get_to(outcome.values);
        } else {
          outcome.failure = child.output;
        }
        if (options_.on_progress) options_.on_progress(++done, runs.size());
      });
}

std::optional<RowSimulator::Figures> RowSimulator::figures_of(const std::vector<Measurement>& rows,
                                                              const Variant& variant) const {
  Figures figures;
  for (const Measurement& row : rows) {
    std::vector<double> parts;
    for (const Probe* probe : probes_of(row)) {
      const RunOutcome& outcome = outcomes_.at({variant, probe->experiment});
      if (outcome.values.empty()) return std::nullopt;
      const double value = outcome.values.at(probe->metric);
      parts.push_back(probe->inverse ? probe->scale / value : probe->scale * value);
    }
    figures.push_back(row.base ? parts[0] / parts[1] : parts[0]);
  }
  return figures;
}

}  // namespace millrace
