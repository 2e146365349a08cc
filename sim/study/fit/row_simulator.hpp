#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/study/fit/measurements.hpp"

namespace millrace {

class Workload;

struct SimulatorOptions {
  std::vector<std::string> settings;  // They apply to the machine, before a row's own.
  std::size_t jobs = 0;
  std::function<void(const Workload&)> on_workload;  // It is called once for each, before any run.
  std::function<void(std::size_t done, std::size_t count)> on_progress;
};

// Simulates rows in child processes, on a machine and on variants of it. It makes no run twice.
class RowSimulator {
 public:
  using Variant = std::vector<std::string>;  // further settings of the machine
  using Figures = std::vector<double>;       // one for each row

  // Throws now if a row's settings or the names of its parameters are bad.
  RowSimulator(const Measurements& measurements, SimulatorOptions options);

  // Throws an InputError that names the row as soon as one has no figure.
  Figures simulate(const std::vector<Measurement>& rows, const Variant& variant = {});
  // A variant on which a row has no figure gives nothing.
  std::vector<std::optional<Figures>> try_variants(const std::vector<Measurement>& rows,
                                                   const std::vector<Variant>& variants);

  // Tells why the first of the variants that gave nothing did so, in the order of their settings.
  std::string first_failure() const;
  // Returns all the settings of a variant's machine.
  std::vector<std::string> settings_of(const Variant& variant) const;

 private:
  using RunKey = std::pair<Variant, Experiment>;
  struct RunOutcome {
    std::map<std::string, double> values;
    std::string failure;
  };

  void check_row(const Measurement& row, const Experiment& experiment);
  void run_missing(const std::vector<Measurement>& rows, const std::vector<Variant>& variants,
                   bool must_succeed);
  std::string run_in_child(const RunKey& key) const;
  std::optional<Figures> figures_of(const std::vector<Measurement>& rows,
                                    const Variant& variant) const;

  std::string config_;
  SimulatorOptions options_;
  std::map<Experiment, std::vector<std::string>> metrics_;
  std::vector<Experiment> checked_;  // These have only the names of their parameters.
  std::map<RunKey, RunOutcome> outcomes_;
};

}  // namespace millrace
