#pragma once

// The parser is slow to compile, so only main.cpp includes this file.

#include <CLI/CLI.hpp>

#include "sim/cli/common_options.hpp"
#include "sim/cli/measurement_commands.hpp"

namespace millrace {

// Adds the options that `validate` and `fit` share.
inline void add_measurements(CLI::App& command, MeasurementArguments& arguments) {
  MeasurementFlags& flags = arguments.flags;
  command.add_option("FILE", arguments.file, "The measurements, as JSON or CSV")->required();
  command.add_option("--config", flags.config, "The machine, in place of the file's")
      ->type_name("CONFIG");
  add_repeated(command, "--set", "KEY=VALUE", arguments.common.settings,
               "Override a key of that machine");
  command.add_option("--workload", flags.workload, "What the lines of a CSV file run")
      ->type_name("WORKLOAD");
  add_repeated(command, "--param", "NAME=VALUE", flags.params,
               "Set a workload parameter for all those lines");
  add_repeated(command, "--column", "HEADER=MEANING", flags.columns,
               "Say what a column is: measured, ignore, params.NAME, set.KEY or a metric");
  add_repeated(command, "--rows", "PATTERN", flags.rows,
               "Take only the rows or groups of this name");
  add_repeated(command, "--skip", "PATTERN", flags.skipped, "Drop the rows or groups of this name");
  command.add_flag("--quick", flags.quick, "Drop the rows that are marked as slow");
  add_exact(command, arguments.common.exact);
  add_jobs(command, arguments.jobs, "Runs");
}

inline void add_measurement_commands(CLI::App& app, MeasurementArguments& arguments) {
  CLI::App& validate = *app.add_subcommand("validate", "Compare measurements with the simulation");
  add_measurements(validate, arguments);
  add_json(validate, arguments.common, "the rows and their errors");
  validate.footer("Example: millrace validate times.csv --config mine.json --workload resnet50");
  validate.callback([&arguments] { validate_command(arguments); });

  CLI::App& fit = *app.add_subcommand("fit", "Fit keys of a config to measurements");
  add_measurements(fit, arguments);
  add_repeated(fit, "--vary", "KEY=LOW:HIGH", arguments.fit.varied, "A key to fit, with its range")
      ->required();
  fit.add_option("-o,--output", arguments.fitted_config, "Write the fitted config")
      ->type_name("FILE")
      ->required();
  add_repeated(fit, "--hold-out", "PATTERN", arguments.fit.held_out,
               "Only test the fit on the rows or groups of this name, or on none");
  fit.add_option("--trials", arguments.fit.most_trials,
                 "The most sets of values to try; by default 80 for each key")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""));
  add_json(fit, arguments.common, "the keys, the rows and their errors");
  fit.footer(
      "Example: millrace fit board.json --vary dram.controller.latency=0:200ns -o fitted.json");
  fit.callback([&arguments] { fit_command(arguments); });
}

}  // namespace millrace
