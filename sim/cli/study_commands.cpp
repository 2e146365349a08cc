#include "sim/cli/study_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "sim/cli/outputs.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/files/temporary_folder.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/study/check_report.hpp"
#include "sim/report/study/compare_report.hpp"
#include "sim/report/study/sweep_report.hpp"
#include "sim/report/study/sweep_table.hpp"
#include "sim/result/metrics.hpp"
#include "sim/result/study/bench_file.hpp"
#include "sim/study/metric_names.hpp"
#include "sim/study/slurm/slurm_tasks.hpp"
#include "sim/study/sweep/study_progress.hpp"
#include "sim/study/sweep/sweep.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

SweepOptions options_of(const StudyArguments& arguments) {
  SweepOptions options{arguments.jobs, parse_shard(arguments.shard)};
  for (const std::string& option : arguments.sbatch) {
    if (!option.starts_with('-') || option.starts_with("-a") || option.starts_with("--array") ||
        option.starts_with("--wrap")) {
      throw InputError("--sbatch " + option,
                       "expected one option with its value, such as --sbatch=--time=30; the array "
                       "and its script are the study's own");
    }
  }
  if (arguments.slurm) options.slurm = SlurmOptions{arguments.pack, arguments.sbatch};
  return options;
}

void prepare_study_outputs(const Sweep& sweep, const Arguments& outputs,
                           const std::vector<NamedOutput>& others = {}) {
  if (may_replace_foreign_file(outputs, FolderKind::study, others)) sweep.look_for_inputs();
  prepare_outputs(outputs, FolderKind::study, others);
}

StudyResult write_table(const Sweep& sweep, const PointStore& store, const StudyFlags& flags) {
  const TableLock lock(store);
  StudyResult result = sweep.collect(store, table_metrics);
  OutputFiles files;
  files.add(store.folder() / "results.csv", [&](std::ostream& out) { write_csv(out, result); });
  files.add(store.folder() / "report.html", [&](std::ostream& out) {
    write_sweep_page(out, result, every_metric(), {flags.settings, flags.params});
  });
  files.commit();
  return result;
}

// Without --out, nothing of the run is kept.
StudyResult run_for_check(const Sweep& sweep, const Study& study, const StudyArguments& arguments) {
  const std::string& out = arguments.outputs.out;
  std::optional<TemporaryFolder> temporary;
  const PointStore store(out.empty() ? temporary.emplace().path() : out, !out.empty());
  sweep.run(store);
  StudyResult result = sweep.collect(store, checked_metrics());
  check_metric_names(study, result, store);
  if (!out.empty()) write_table(sweep, store, arguments.flags);
  return result;
}

Baseline baseline_named(const StudyArguments& arguments) {
  return arguments.update ? read_old_baseline(arguments.baseline)
                          : read_baseline(arguments.baseline);
}

std::vector<NamedOutput> check_outputs(const StudyArguments& arguments) {
  return {{"--baseline", arguments.update ? arguments.baseline : ""}, {"--junit", arguments.junit}};
}

bool has_moved(const std::vector<PointCheck>& points) {
  return std::ranges::any_of(points, [](const PointCheck& point) { return !point.moved.empty(); });
}

// Holds what was found against the baseline, and writes the verdicts. Throws if a point fails.
void report_check(const StudyArguments& arguments, const Study& study, const StudyResult& found,
                  const Baseline& baseline) {
  const CheckResult result{found.name,
                           arguments.baseline,
                           check_study(study, found, baseline),
                           arguments.update,
                           arguments.update && found.failed() == 0,
                           std::max(study.samples, samples_of(baseline)) > 1};
  OutputFiles files;
  if (result.is_updated) {
    files.add(arguments.baseline,
              [&](std::ostream& out) { write_baseline(out, baseline_of(study, found)); });
  }
  if (!arguments.junit.empty()) {
    files.add(arguments.junit, [&](std::ostream& out) { write_junit(out, result); });
  }
  report(
      arguments.outputs, summary_of(result), [&](std::ostream& out) { write_json(out, result); },
      std::move(files));
  if (result.failed() == 0) return;
  std::string message = "the check failed for " + counted_points(result.failed());
  if (arguments.update && !result.is_updated) message += ", so the baseline is left as it was";
  if (!arguments.update && std::ranges::any_of(result.points, &PointCheck::differs)) {
    message += "; if the change is meant, --update rewrites the baseline";
  }
  throw CheckFailure(message);
}

// A shipped study goes before a file or folder of its name.
std::optional<Node> bench_results_named(const std::string& name) {
  if (std::ranges::count(study_catalog.names(), name) != 0) return std::nullopt;
  return find_bench_results(name);
}

void check_bench(const StudyArguments& arguments, const Node& results) {
  const StudyFlags& flags = arguments.flags;
  if (!flags.settings.empty() || !flags.params.empty() || flags.exact || flags.samples != 0 ||
      !flags.timeout.empty() || arguments.jobs != 0 || !arguments.outputs.out.empty()) {
    throw InputError(arguments.study,
                     "these are results of `bench`, so nothing is run; allowed: --baseline, "
                     "--update, --tolerance, --junit, --json");
  }
  Study study = bench_study();
  study.tolerances = tolerances_of(flags);
  const Baseline baseline = baseline_named(arguments);
  prepare_outputs(arguments.outputs, FolderKind::none, check_outputs(arguments));
  report_check(arguments, study, bench_points_in(results), baseline);
}

}  // namespace

void sweep_command(const StudyArguments& arguments) {
  if (arguments.outputs.out.empty()) throw InputError("--out", "name a folder");
  const PointStore store(arguments.outputs.out);
  if (arguments.task) {
    run_task(arguments.study, *arguments.task, store, arguments.jobs, std::cerr);
    return;
  }
  const Study study = load_study(arguments.study, arguments.flags);
  const Sweep sweep(study, options_of(arguments), std::cerr);
  prepare_study_outputs(sweep, arguments.outputs);
  sweep.run(store);
  const StudyResult result = write_table(sweep, store, arguments.flags);
  check_metric_names(study, result, store);
  report(arguments.outputs, summary_of(result),
         [&](std::ostream& out) { write_json(out, result); });
  if (result.failed_here != 0) {
    throw CheckFailure(fmt::format("{} failed; {} has the reasons",
                                   counted_points(result.failed_here),
                                   (store.folder() / "results.csv").string()));
  }
}

void check_command(const StudyArguments& arguments) {
  if (arguments.junit == "-")
    throw InputError("--junit -", "standard output is for the summary; name a file");
  if (const std::optional<Node> bench = bench_results_named(arguments.study)) {
    check_bench(arguments, *bench);
    return;
  }
  Study study = load_study(arguments.study, arguments.flags);
  const Baseline baseline = baseline_named(arguments);
  const bool samples_as_baseline = arguments.flags.samples == 0 && samples_of(baseline) > 1;
  if (samples_as_baseline && arguments.update) study.samples = samples_of(baseline);
  SweepOptions options = options_of(arguments);
  options.checks_tolerances = true;
  const Sweep sweep(study, options, std::cerr);
  prepare_study_outputs(sweep, arguments.outputs, check_outputs(arguments));
  StudyResult found = run_for_check(sweep, study, arguments);
  // One run strays from the baseline's range far more often than the range of its samples does.
  if (samples_as_baseline && !arguments.update && has_moved(check_study(study, found, baseline))) {
    study.samples = samples_of(baseline);
    std::cerr << fmt::format("Results moved, so each point now gets {} samples\n", study.samples);
    found = run_for_check(Sweep(study, options, std::cerr), study, arguments);
  }
  report_check(arguments, study, found, baseline);
}

void compare_command(const StudyArguments& arguments) {
  Comparison comparison = compare_results(arguments.first_result, arguments.second_result);
  if (!arguments.order.empty()) {
    using enum OperationOrder;
    comparison.sort_operations(arguments.order == "time"      ? time
                               : arguments.order == "percent" ? percent
                                                              : start);
  }
  prepare_outputs(arguments.outputs, FolderKind::comparison);
  OutputFiles files;
  const auto write_comparison = [&](std::ostream& out) { write_json(out, comparison); };
  if (const fs::path folder = arguments.outputs.out; !folder.empty()) {
    files.add(folder / "compare.json", write_comparison);
    files.add(folder / "compare.csv", [&](std::ostream& out) { write_csv(out, comparison); });
    files.add(folder / "report.html",
              [&](std::ostream& out) { write_compare_page(out, comparison, every_metric()); });
  }
  report(arguments.outputs, summary_of(comparison), write_comparison, std::move(files));
}

}  // namespace millrace
