#include "sim/cli/commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "models/dram/dram_params.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/timeline_arguments.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/format.hpp"
#include "sim/io/process/long_run_notice.hpp"
#include "sim/io/process/progress_bar.hpp"
#include "sim/machine/reference.hpp"
#include "sim/machine/sizing/shortfalls.hpp"
#include "sim/report/dram_report.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/machine_summary.hpp"
#include "sim/report/metric_reference.hpp"
#include "sim/report/study/bench_report.hpp"
#include "sim/report/summary.hpp"
#include "sim/report/timeline.hpp"
#include "sim/result/result_files.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/study/bench/bench.hpp"
#include "sim/study/run.hpp"
#include "sim/study/samples.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Result run_with_progress(const Config& config, Workload& workload, const Arguments& arguments,
                         Recorder* recorder, OutputFiles& files) {
  ProgressBar bar(std::cerr);
  RunOptions options{.verify = arguments.verify, .recorder = recorder};
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  LongRunNotice notice(std::cerr, is_terminal);
  options.on_progress = [&](double share, Time simulated) {
    notice.note(share);
    if (is_terminal) bar.show(share, simulated);
  };
  if (arguments.dram_log.empty()) return run(config, workload, options);

  if (!config.dram) throw InputError("--dram-log", "this config has no 'dram' block");
  if (arguments.dram_log == "-") {
    throw InputError("--dram-log -", "standard output is for the result; name a file or a pipe");
  }
  Result result;
  files.add(arguments.dram_log, [&](std::ostream& out) {
    options.dram_log = csv_command_log(out, config.dram->tck);
    result = run(config, workload, options);
  });
  return result;
}

// A description that is too long for its line goes on below itself.
std::string with_wrapped_rows(const std::string& table, std::size_t indent) {
  std::string text;
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    std::string rows = wrapped(line);
    if (const std::size_t next = rows.find('\n') + 1; next < rows.size())
      rows.insert(next, indent, ' ');
    text += rows;
  }
  return text;
}

}  // namespace

std::vector<std::string> Arguments::all_settings() const {
  std::vector<std::string> all = settings;
  if (exact) all.emplace_back("simulation.exact=true");
  return all;
}

void run_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.all_settings());
  const std::unique_ptr<Workload> workload =
      open_workload(arguments.workload, arguments.params, {0, config.chips});
  std::optional<Recorder> recorder;
  if (!arguments.out.empty()) recorder.emplace(config, timeline_options(arguments));
  print_warnings(*workload);
  if (const auto warning = shortfall_warning(shortfalls_beyond_preset(config, arguments.config)))
    print_warning(*warning);
  prepare_outputs(arguments, FolderKind::run, {{"--dram-log", arguments.dram_log}});
  DisturbedRuns samples(config,
                        {arguments.workload, arguments.params, arguments.samples, arguments.jobs});
  OutputFiles files;
  Result result =
      run_with_progress(config, *workload, arguments, recorder ? &*recorder : nullptr, files);
  samples.add_spread_to(result);

  const auto write_result = [&](std::ostream& out) { write_json(out, result); };
  if (const fs::path folder = arguments.out; !folder.empty()) {
    files.add(folder / "result.json", write_result);
    files.add(folder / "ops.csv", [&](std::ostream& out) { write_ops_csv(out, result); });
    files.add(folder / "report.html", [&](std::ostream& out) {
      write_run_page(out, config, result, recorder->recording(),
                     {arguments.settings, arguments.params});
    });
    files.add(folder / "timeline.json", [&](std::ostream& out) {
      write_timeline(out, config, result, recorder->recording());
    });
  }
  report(arguments, arguments.full ? full_summary_of(result) : summary_of(result), write_result,
         std::move(files));
}

void bench_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.all_settings());
  const std::vector<BenchPoint> points = bench_points(config, arguments.benchmarks);
  if (arguments.print) {
    write_file("-", [&](std::ostream& out) {
      for (const BenchPoint& point : points) out << point.trace;
    });
    return;
  }
  prepare_outputs(arguments, FolderKind::bench);
  const std::vector<BenchResult> results = run_bench(config, points, arguments.jobs);

  const auto write_results = [&](std::ostream& out) { write_json(out, config, results); };
  OutputFiles files;
  if (const fs::path folder = arguments.out; !folder.empty()) {
    files.add(folder / "bench.json", write_results);
    files.add(folder / "bench.csv", [&](std::ostream& out) { write_csv(out, results); });
    files.add(folder / "report.html", [&](std::ostream& out) {
      write_bench_page(out, config, results, {arguments.settings});
    });
  }
  report(arguments, summary_of(config, results), write_results, std::move(files));
  std::string failures;
  for (const BenchResult& result : results) {
    if (!result.figures) failures += "\n  " + result.point.id() + ": " + result.failure;
  }
  if (!failures.empty()) throw CheckFailure("some points failed:" + failures);
}

void show_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.settings);
  prepare_outputs(arguments);
  const std::string resolved = resolved_text(config);
  report(arguments, resolved + summary_of(config), [&](std::ostream& out) { out << resolved; });
}

void list_command(const Arguments& arguments) {
  if (arguments.keys || arguments.metrics) {
    const std::string page = arguments.keys ? key_reference() : metric_reference();
    write_file("-", [&](std::ostream& out) { out << page; });
    return;
  }
  Json json{{"version", 1}};
  std::string text;
  const auto add = [&](const Catalog& catalog, const char* key, const char* title) {
    Table table({title, ""}, 2);
    json[key] = Json::array();
    std::size_t widest = std::string_view(title).size();
    for (const std::string& name : catalog.names()) {
      const std::string description = catalog.description_of(name);
      table.add({"  " + name, description});
      widest = std::max(widest, name.size() + 2);
      json[key].push_back({{"name", name}, {"description", description}});
    }
    text += with_wrapped_rows(table.text(), widest + 2);
  };
  add(config_catalog, "configs", "Configs");
  add(device_catalog, "dram_devices", "DRAM devices");
  add(workload_catalog, "workloads", "Workloads");
  add(study_catalog, "studies", "Studies");
  prepare_outputs(arguments);
  report(arguments, text.erase(0, 1), [&](std::ostream& out) { out << json.dump(2) << '\n'; });
}

}  // namespace millrace
