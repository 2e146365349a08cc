#include "sim/cli/study_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "sim/cli/outputs.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/files/temporary_folder.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/study/check_report.hpp"
#include "sim/report/study/compare_report.hpp"
#include "sim/report/study/sweep_report.hpp"
#include "sim/result/metrics.hpp"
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
  StudyResult result = sweep.collect(store, checked_metrics(study));
  check_metric_names(study, result, store);
  if (!out.empty()) write_table(sweep, store, arguments.flags);
  return result;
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
  const Study study = load_study(arguments.study, arguments.flags);
  SweepOptions options = options_of(arguments);
  options.checks_limits = true;
  const Sweep sweep(study, options, std::cerr);
  const Baseline baseline =
      arguments.update ? read_old_baseline(arguments.baseline) : read_baseline(arguments.baseline);
  if (arguments.junit == "-")
    throw InputError("--junit -", "standard output is for the summary; name a file");
  prepare_study_outputs(
      sweep, arguments.outputs,
      {{"--baseline", arguments.update ? arguments.baseline : ""}, {"--junit", arguments.junit}});

  const StudyResult found = run_for_check(sweep, study, arguments);
  const CheckResult result{found.name, arguments.baseline, check_study(study, found, baseline),
                           arguments.update, arguments.update && found.failed() == 0};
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

void compare_command(const StudyArguments& arguments) {
  const Comparison comparison = compare_results(arguments.first_result, arguments.second_result);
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
