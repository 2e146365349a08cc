#include "sim/cli/measurement_commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "sim/cli/outputs.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/io/json/document.hpp"
#include "sim/io/process/progress_bar.hpp"
#include "sim/report/study/validation_report.hpp"

namespace millrace {
namespace {

RowSimulator simulator_for(const Measurements& measurements,
                           const MeasurementArguments& arguments) {
  SimulatorOptions options{arguments.common.all_settings(), arguments.jobs, print_warnings};
  if (isatty(STDERR_FILENO) != 0) {
    options.on_progress = [ended = std::size_t{0}](std::size_t done, std::size_t count) mutable {
      ++ended;
      std::cerr << wipe_line;
      if (done < count)
        std::cerr << "runs: " << ended << " of " << ended + count - done << std::flush;
    };
  }
  return {measurements, std::move(options)};
}

}  // namespace

void validate_command(const MeasurementArguments& arguments) {
  const Measurements measurements = read_measurements(arguments.file, arguments.flags);
  RowSimulator simulator = simulator_for(measurements, arguments);
  prepare_outputs(arguments.common);
  const Validation validation(measurements, simulator.simulate(measurements.rows));
  report(arguments.common, summary_of(validation),
         [&](std::ostream& out) { write_json(out, validation); });
  const auto missed = std::ranges::count(validation.rows, false, &ComparedRow::is_within_tolerance);
  if (missed != 0) {
    throw CheckFailure(
        fmt::format("{} of {} rows missed their tolerance", missed, validation.rows.size()));
  }
}

void fit_command(const MeasurementArguments& arguments) {
  const std::string& file = arguments.fitted_config;
  if (file.empty() || file == "-")
    throw InputError("-o " + file, "standard output is for the summary; name a file");
  const Measurements measurements = read_measurements(arguments.file, arguments.flags);
  RowSimulator simulator = simulator_for(measurements, arguments);
  prepare_outputs(arguments.common, FolderKind::none, {{"-o", file}});
  const Fit fit = fit_keys(measurements, arguments.fit, simulator);
  OutputFiles files;
  files.add(file, [&](std::ostream& out) {
    write_document(out, *fitted_config(fit, arguments.common.settings, file));
  });
  report(
      arguments.common, summary_of(fit), [&](std::ostream& out) { write_json(out, fit); },
      std::move(files));
  if (const std::optional<std::string> setback = setback_of(fit)) print_warning(*setback);
}

}  // namespace millrace
