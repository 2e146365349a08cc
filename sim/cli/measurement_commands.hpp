#pragma once

#include <string>

#include "sim/cli/commands.hpp"
#include "sim/study/fit/fit.hpp"
#include "sim/study/fit/measurements.hpp"

namespace millrace {

struct MeasurementArguments {
  Arguments common;  // `settings`, `exact` and `json`
  std::string file;
  MeasurementFlags flags;
  std::size_t jobs = 0;
  FitRequest fit;
  std::string fitted_config;
};

void validate_command(const MeasurementArguments& arguments);
void fit_command(const MeasurementArguments& arguments);

}  // namespace millrace
