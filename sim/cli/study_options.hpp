#pragma once

// The parser is slow to compile, so only main.cpp includes this file.

#include <CLI/CLI.hpp>

#include "sim/cli/common_options.hpp"
#include "sim/cli/study_commands.hpp"

namespace millrace {

// Adds the options that `sweep` and `check` share.
inline void add_study(CLI::App& command, StudyArguments& arguments) {
  command.add_option("STUDY", arguments.study, "A shipped study's name or a file")->required();
  add_repeated(command, "--set", "KEY=VALUE", arguments.flags.settings,
               "Override a config key at every point");
  add_repeated(command, "--param", "NAME=VALUE", arguments.flags.params,
               "Set a workload parameter at every point");
  add_exact(command, arguments.flags.exact);
  add_samples(command, arguments.flags.samples);
  add_jobs(command, arguments.jobs, "Points");
  command
      .add_option("--timeout", arguments.flags.timeout,
                  "Host time after which a point fails, such as 600s")
      ->type_name("TIME");
  CLI::Option* slurm =
      command.add_flag("--slurm", arguments.slurm, "Run the points as Slurm job arrays");
  add_repeated(command, "--sbatch", "OPTION", arguments.sbatch, "Pass an option to sbatch")
      ->needs(slurm);
  command
      .add_option("--pack", arguments.pack,
                  "Points in a Slurm task; by default about a minute's worth")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->needs(slurm);
}

inline void add_sweep(CLI::App& app, StudyArguments& arguments) {
  CLI::App& sweep = *app.add_subcommand("sweep", "Run a what-if study");
  add_study(sweep, arguments);
  sweep
      .add_option("--out", arguments.outputs.out,
                  "Write the table, report.html and each point's result there, or resume")
      ->type_name("DIR")
      ->required();
  sweep.add_option("--shard", arguments.shard, "Run only one of N parts")
      ->type_name("I/N")
      ->excludes("--slurm");
  add_repeated(sweep, "--baseline", "KEY=VALUE", arguments.flags.baseline,
               "What speed-up is measured against");
  add_repeated(sweep, "--objective", "NAME[=max]", arguments.flags.objectives,
               "A metric or swept key to rank by");
  add_json(sweep, arguments.outputs, "the table");
  // This hidden option starts a Slurm task, with the file of tasks as STUDY.
  sweep.add_option("--task", arguments.task)->group("");
  sweep.footer(
      "Example: millrace sweep l2-dlrm --out out/l2 --objective time_ns --objective l2.size");
  sweep.callback([&arguments] { sweep_command(arguments); });
}

inline void add_check(CLI::App& app, StudyArguments& arguments) {
  CLI::App& check = *app.add_subcommand("check", "Run a study as a timing regression test");
  add_study(check, arguments);
  check.get_option("STUDY")->description(
      "A shipped study's name or a file, or the results of bench");
  check.add_option("--baseline", arguments.baseline, "What the results should be")
      ->type_name("FILE")
      ->required();
  check.add_flag("--update", arguments.update, "Rewrite the baseline with the results");
  add_repeated(check, "--tolerance", "[METRIC=]1%", arguments.flags.tolerances,
               "How far results may move");
  check.add_option("--junit", arguments.junit, "Write the verdicts as JUnit XML")
      ->type_name("FILE");
  check.add_option("--out", arguments.outputs.out, "Keep the results there, as sweep does")
      ->type_name("DIR");
  check.get_option("--slurm")->needs("--out");
  add_json(check, arguments.outputs, "the verdicts");
  check.footer(
      "Example: millrace check nightly.json --baseline nightly.baseline.json --tolerance 1%");
  check.callback([&arguments] { check_command(arguments); });
}

inline void add_compare(CLI::App& app, StudyArguments& arguments) {
  CLI::App& compare = *app.add_subcommand("compare", "Show what differs between two results");
  compare.add_option("A", arguments.first_result, "A result's file, or the --out of run or bench")
      ->required();
  compare.add_option("B", arguments.second_result, "The result to compare with it")->required();
  compare
      .add_option("--sort", arguments.order,
                  "Order the operations by their change in time, in percent, or as they ran")
      ->type_name("")
      ->check(CLI::IsMember({"time", "percent", "start"}));
  add_json(compare, arguments.outputs, "the differences");
  compare
      .add_option("--out", arguments.outputs.out,
                  "Write compare.json, compare.csv and report.html there")
      ->type_name("DIR");
  compare.footer("Example: millrace compare before.json after.json");
  compare.callback([&arguments] { compare_command(arguments); });
}

inline void add_study_commands(CLI::App& app, StudyArguments& arguments) {
  add_sweep(app, arguments);
  add_check(app, arguments);
  add_compare(app, arguments);
}

}  // namespace millrace
