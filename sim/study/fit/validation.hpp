#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/fit/measurements.hpp"

namespace millrace {

struct ComparedRow {
  Measurement row;
  double simulated;

  double error() const { return simulated / row.measured - 1; }
  bool is_within_tolerance() const;
};

// The sizes of some rows' errors, as fractions.
struct ErrorSummary {
  std::size_t rows = 0;
  double mean = 0;
  double worst = 0;

  void add(double error);
};

struct GroupErrors {
  ErrorSummary all;
  ErrorSummary fitted;
  ErrorSummary not_fitted;
};

// Measurements beside what the simulation gives for them.
struct Validation {
  std::string chip;
  std::string config;
  std::vector<ComparedRow> rows;

  Validation(const Measurements& measurements, const std::vector<double>& simulated);

  // Lists the groups in the order in which they first come.
  std::vector<std::string> groups() const;
  // Without a group, the errors are those of all rows but the model's own formulas.
  GroupErrors errors(const std::optional<std::string>& group = std::nullopt) const;
};

}  // namespace millrace
