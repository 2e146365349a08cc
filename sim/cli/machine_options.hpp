#pragma once

// The parser is slow to compile, so only main.cpp includes this file.

#include <CLI/CLI.hpp>

#include "sim/cli/commands.hpp"
#include "sim/cli/common_options.hpp"

namespace millrace {

inline void add_config(CLI::App& command, Arguments& arguments) {
  command.add_option("CONFIG", arguments.config, "A preset's name or a file")->required();
  add_repeated(command, "--set", "KEY=VALUE", arguments.settings, "Override a config key");
}

inline void add_workload(CLI::App& command, Arguments& arguments) {
  command.add_option("WORKLOAD", arguments.workload, "A shipped workload's name or a file")
      ->required();
  add_repeated(command, "--param", "NAME=VALUE", arguments.params, "Set a workload parameter");
}

inline void add_explain(CLI::App& app, Arguments& arguments) {
  CLI::App& explain =
      *app.add_subcommand("explain", "Find the hardware change that helps most, by running each");
  add_config(explain, arguments);
  add_workload(explain, arguments);
  add_exact(explain, arguments.exact);
  add_json(explain, arguments, "every change with its outcome");
  add_samples(explain, arguments.samples);
  add_jobs(explain, arguments.jobs, "Runs");
  explain.footer("Example: millrace explain generic dlrm --set dram.channels=2");
  explain.callback([&arguments] { explain_command(arguments); });
}

inline void add_compile(CLI::App& app, Arguments& arguments) {
  CLI::App& compile =
      *app.add_subcommand("compile", "Print the compiler's choices and write the tiled trace");
  add_config(compile, arguments);
  add_workload(compile, arguments);
  compile
      .add_option("-o,--output", arguments.trace,
                  "Write the trace: .jsonl, .json, or - for standard output")
      ->type_name("FILE");
  compile
      .add_option("--after", arguments.after,
                  "Write the program as it is after this stage, such as fuse")
      ->type_name("STAGE");
  add_json(compile, arguments, "the choices");
  compile.footer(
      "Example: millrace compile generic resnet50 --set compile.buffers=3 -o tiled.jsonl");
  compile.callback([&arguments] { compile_command(arguments); });
}

inline void add_inspect(CLI::App& app, Arguments& arguments) {
  CLI::App& inspect =
      *app.add_subcommand("inspect", "Print a workload's parameters, bytes and MACs");
  add_workload(inspect, arguments);
  add_json(inspect, arguments, "the figures");
  inspect.footer("Example: millrace inspect olmoe-1b-7b --param batch=8 --param context=4096");
  inspect.callback([&arguments] { inspect_command(arguments); });
}

inline void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& run = *app.add_subcommand("run", "Simulate a workload and print a summary");
  add_config(run, arguments);
  add_workload(run, arguments);
  add_exact(run, arguments.exact);
  add_samples(run, arguments.samples);
  add_jobs(run, arguments.jobs, "Samples");
  run.add_flag("--full", arguments.full, "Print every table, not only the first screen");
  add_json(run, arguments, "the result");
  run.add_option("--out", arguments.out,
                 "Write result.json, ops.csv, report.html and timeline.json there")
      ->type_name("DIR");
  run.add_option("--timeline-window", arguments.timeline_window,
                 "Keep only this part in the timeline, such as 10us:20us")
      ->type_name("FROM:UNTIL")
      ->needs("--out");
  run.add_option("--timeline-slices", arguments.timeline_slices,
                 "Join neighbours in the timeline beyond this many; by default 50000")
      ->type_name("N")
      ->needs("--out");
  run.add_option("--dram-log", arguments.dram_log, "Write every DRAM command as CSV")
      ->type_name("FILE");
  run.add_flag("--verify", arguments.verify, "Move real bytes and check them");
  run.footer("Example: millrace run generic resnet50 --param batch=4 --set dram.channels=4");
  run.callback([&arguments] { run_command(arguments); });
}

inline void add_bench(CLI::App& app, Arguments& arguments) {
  CLI::App& bench = *app.add_subcommand("bench", "Run the memory stress benchmarks");
  add_config(bench, arguments);
  bench.add_option("NAME", arguments.benchmarks,
                   "peak, peak/dram or peak/dram/read; by default all");
  add_exact(bench, arguments.exact);
  add_jobs(bench, arguments.jobs, "Points");
  add_json(bench, arguments, "the figures");
  bench.add_option("--out", arguments.out, "Write bench.json, bench.csv and report.html there")
      ->type_name("DIR");
  bench.add_flag("--print", arguments.print, "Print the traces instead of running them")
      ->excludes("--json", "--out");
  bench.footer("Example: millrace bench generic idle-latency peak --set l2.banks=4");
  bench.callback([&arguments] { bench_command(arguments); });
}

inline void add_show(CLI::App& app, Arguments& arguments) {
  CLI::App& show = *app.add_subcommand("show", "Print a resolved config and its peak rates");
  add_config(show, arguments);
  add_json(show, arguments, "the resolved config");
  show.footer("Example: millrace show generic --set l2.size=8MiB --json mine.json");
  show.callback([&arguments] { show_command(arguments); });
}

inline void add_list(CLI::App& app, Arguments& arguments) {
  CLI::App& list =
      *app.add_subcommand("list", "List the shipped configs, devices, workloads and studies");
  add_json(list, arguments, "the list");
  list.add_flag("--keys", arguments.keys, "List the config keys instead")->excludes("--json");
  list.add_flag("--metrics", arguments.metrics, "Define every key of the results instead")
      ->excludes("--json", "--keys");
  list.footer("Example: millrace list --keys");
  list.callback([&arguments] { list_command(arguments); });
}

inline void add_machine_commands(CLI::App& app, Arguments& arguments) {
  add_run(app, arguments);
  add_compile(app, arguments);
  add_inspect(app, arguments);
  add_bench(app, arguments);
  add_show(app, arguments);
  add_list(app, arguments);
  add_explain(app, arguments);
}

}  // namespace millrace
