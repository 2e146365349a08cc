#include "sim/study/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/io/errors.hpp"
#include "sim/io/process/interrupts.hpp"
#include "sim/study/sweep/look_ahead.hpp"
#include "sim/study/sweep/run_jobs.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

using PointResults = std::vector<std::optional<PointResult>>;

// A row of a table is one line.
std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return printable(text);
}

void add_speedups(const std::vector<StudyPoint>& points, PointResults& found) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::optional<std::size_t> baseline = points[i].baseline;
    if (!found[i] || !baseline || !found[*baseline]) continue;
    found[i]->is_baseline = *baseline == i;
    const std::optional<double> before = found[*baseline]->amount("time_ns");
    const std::optional<double> after = found[i]->amount("time_ns");
    if (before && after && *after > 0) found[i]->speedup = *before / *after;
    if (*baseline != i)
      found[i]->is_within_scatter = found[i]->ties_with(*found[*baseline], "time_ns");
  }
}

Spread spread_of_metrics(const Node& result, const Readings& metrics) {
  Spread all = spread_in(result);
  Spread kept{all.samples};
  for (const Reading& metric : metrics) kept.ranges.insert(all.ranges.extract(metric.path));
  return kept;
}

std::vector<std::string> metric_names(const std::vector<PointResult>& points) {
  std::vector<std::string> names{"time_ns"};
  std::set<std::string> seen{"time_ns"};
  for (const PointResult& point : points) {
    for (const Reading& metric : point.metrics) {
      if (seen.insert(metric.path).second) names.push_back(metric.path);
    }
  }
  return names;
}

}  // namespace

const std::vector<std::string> table_metrics{"spread.time_ns",
                                             "model.tokens_per_s",
                                             "model.time_to_first_token_ns",
                                             "tenants.*.time_ns",
                                             "critical_path_ns",
                                             "memories.*.read_bytes",
                                             "memories.*.write_bytes",
                                             "memories.*.bandwidth_gb_s",
                                             "memories.*.read_latency_ns.mean",
                                             "memories.*.read_latency_ns.p99",
                                             "memories.l2.hits",
                                             "memories.l2.misses",
                                             "pcie.to_device_bytes",
                                             "pcie.to_host_bytes"};

Shard parse_shard(const std::string& text) {
  const auto whole = [](const std::string& digits) {
    const bool is_whole = !digits.empty() && digits.size() < 10 &&
                          digits.find_first_not_of("0123456789") == std::string::npos;
    return is_whole ? std::optional(std::stoul(digits)) : std::nullopt;
  };
  const std::size_t slash = text.find('/');
  const auto index = whole(text.substr(0, slash));
  const auto count = whole(slash == std::string::npos ? "" : text.substr(slash + 1));
  if (!index || !count || *count == 0 || *index > *count) {
    throw InputError("--shard " + text, "expected I/N with I from 1 to N, such as 2/8");
  }
  return {(*index + *count - 1) % *count, *count};
}

Sweep::Sweep(const Study& study, SweepOptions options, std::ostream& log)
    : study_(study),
      options_(std::move(options)),
      log_(log),
      points_(points_of(study)),
      list_(checked_jobs(study, points_, log, options_.checks_tolerances)) {}

void Sweep::look_for_inputs() const {
  look_for_named_files(list_.jobs);
}

void Sweep::run(const PointStore& store) const {
  store.check_unused(list_.jobs);
  if (options_.slurm) wait_for_earlier_arrays(store, log_);
  std::vector<Job> pending;
  std::size_t reused = 0;
  for (std::size_t i = 0; i < list_.jobs.size(); ++i) {
    if (!is_own(i)) continue;
    // A crash or a time limit may have been the host's doing, so a failure gets another try.
    const std::optional<JobOutcome> outcome = store.find(list_.jobs[i]);
    if (outcome && outcome->failure.empty()) {
      ++reused;
    } else {
      pending.push_back(list_.jobs[i]);
    }
  }
  store.prepare(pending);
  log_ << fmt::format("{}: {} to simulate, {} reused\n", counted_points(points_.size()),
                      pending.size(), reused);
  if (pending.empty()) return;
  const ChildLimits limits{options_.at_once, study_.timeout};
  if (options_.slurm) {
    run_on_slurm(pending, store, limits, *options_.slurm, log_);
    return;
  }
  const InterruptNotice notice(
      store.is_kept() ? fmt::format("The finished points are kept, and --out {} resumes.",
                                    store.folder().string())
                      : "Without --out, nothing is kept.");
  run_jobs(pending, store, limits, log_);
}

std::optional<PointResult> Sweep::result_of(std::size_t point, const PointStore& store,
                                            const std::vector<std::string>& patterns) const {
  const Job& job = list_.jobs[list_.job_of_point[point]];
  const std::optional<JobOutcome> outcome = store.find(job);
  if (!outcome && !is_own(list_.job_of_point[point])) return std::nullopt;

  const Settings& shown = points_[point].shown;
  PointResult result{shown[0].value, {shown.begin() + 1, shown.end()}};
  if (!outcome) {
    result.failure = options_.slurm ? "its Slurm task ended early, or its inputs or the program "
                                      "have changed since; the logs are in slurm/"
                                    : "its inputs changed while the study ran";
  } else if (!outcome->failure.empty()) {
    result.failure = on_one_line(outcome->failure);
  } else {
    result.file = PointStore::result_file(job);
    const Node document(parse_json(outcome->result, result.file), result.file);
    result.metrics = select_metrics(document, patterns);
    result.spread = spread_of_metrics(document, result.metrics);
    for (const Budget& budget : study_.budgets) result.hold_to(budget);
  }
  return result;
}

StudyResult Sweep::collect(const PointStore& store, std::vector<std::string> patterns) const {
  StudyResult result{.name = std::filesystem::path(study_.file).stem(),
                     .description = study_.description,
                     .keys = keys_of({points_[0].shown.begin() + 1, points_[0].shown.end()}),
                     .baseline = study_.baseline,
                     .objectives = study_.objectives,
                     .has_budgets = !study_.budgets.empty(),
                     .samples = study_.samples};
  for (const AxisValue& value : study_.axes[0]) result.workloads.push_back(value.shown[0].value);
  if (result.objectives.empty()) result.objectives.push_back({"time_ns"});
  std::ranges::copy(study_.metrics, std::back_inserter(patterns));
  for (const Objective& objective : result.objectives) patterns.push_back(objective.name);
  for (const Budget& budget : study_.budgets) patterns.push_back(budget.metric);

  PointResults found;
  for (std::size_t i = 0; i < points_.size(); ++i) found.push_back(result_of(i, store, patterns));
  add_speedups(points_, found);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) continue;
    if (!found[i]->ok() && is_own(list_.job_of_point[i])) ++result.failed_here;
    result.points.push_back(std::move(*found[i]));
  }
  result.unfinished = points_.size() - result.points.size();
  result.metrics = metric_names(result.points);
  result.mark_front();
  result.mark_ties();
  return result;
}

}  // namespace millrace
