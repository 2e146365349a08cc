#include "sim/report/study/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

using Points = std::vector<const PointResult*>;

constexpr std::size_t most_best = 12;
constexpr std::size_t most_on_front = 40;
constexpr std::size_t most_reasons = 10;

std::vector<std::string> shown_metrics(const StudyResult& result) {
  std::vector<std::string> wanted{"time_ns"};
  const auto iterates = [](const PointResult& point) {
    return point.amount("iterations_per_s") > 0.0 && !point.amount("model.tokens_per_s");
  };
  if (std::ranges::any_of(result.points, iterates)) wanted.emplace_back("iterations_per_s");
  wanted.emplace_back("model.tokens_per_s");
  for (const Objective& objective : result.objectives) wanted.push_back(objective.name);
  wanted.emplace_back("bottleneck");
  std::vector<std::string> shown;
  for (const std::string& name : wanted) {
    if (std::ranges::count(result.metrics, name) > std::ranges::count(shown, name))
      shown.push_back(name);
  }
  return shown;
}

std::string speedup_text(const PointResult& point) {
  if (point.is_baseline) return "baseline";
  if (!point.speedup) return "-";
  return fmt::format("{}{:.2f}x", point.is_within_scatter == true ? scatter_sign : "",
                     *point.speedup);
}

std::string scatter_text(const PointResult& point) {
  const double time = point.amount("time_ns").value_or(0);
  return range_share_text(point.spread.range_of("time_ns", time), time);
}

// The table holds the first `most` points, and a sole baseline even if it ranks lower.
std::string table_of(const StudyResult& result, const Points& points, std::size_t most) {
  const std::vector<std::string> metrics = shown_metrics(result);
  Table::Row header = result.keys;
  header.insert(header.end(), metrics.begin(), metrics.end());
  header.emplace_back("speed-up");
  if (result.samples > 1) header.emplace_back("scatter of time");
  Table table(header, result.keys.size());
  const bool has_one_baseline = std::ranges::count_if(points, &PointResult::is_baseline) == 1;
  std::size_t rows = 0;
  for (const PointResult* point : points) {
    if (rows >= most && !(has_one_baseline && point->is_baseline)) continue;
    Table::Row row;
    for (const Setting& key : point->keys) row.push_back(key.value);
    for (const std::string& path : metrics) row.push_back(metric_text(path, point->metric(path)));
    row.push_back(speedup_text(*point));
    if (result.samples > 1) row.push_back(scatter_text(*point));
    table.add(std::move(row));
    ++rows;
  }
  const std::size_t left_out = points.size() - rows;
  return table.text() + (left_out == 0 ? "" : fmt::format("and {} more\n", grouped(left_out)));
}

std::string text_of(const Objective& objective) {
  return printable((objective.maximise ? "highest " : "lowest ") + objective.name);
}

// Says whether the best point is really ahead of the others.
std::string ties_text(const StudyResult& result, const Points& ranked) {
  if (result.samples == 1 || ranked.size() < 2) return "";
  std::vector<std::size_t> ranks;
  for (std::size_t i = 1; i < ranked.size(); ++i) {
    if (ranked[i]->ties_with_best == true) ranks.push_back(i + 1);
  }
  if (ranks.empty()) return "The first point leads by more than the scatter.\n";
  const std::size_t left_out = ranks.size() - std::min(ranks.size(), most_best);
  ranks.resize(ranks.size() - left_out);
  return fmt::format("Within the scatter of the first point: number {}{}.\n",
                     fmt::join(ranks, ", "),
                     left_out == 0 ? "" : fmt::format(" and {} more", grouped(left_out)));
}

std::string workload_summary(const StudyResult& result, const std::string& workload) {
  Points points = result.ranking(workload);
  if (points.empty()) {
    const bool breaks_budgets = std::ranges::any_of(result.points, [&](const PointResult& point) {
      return point.workload == workload && !point.broken_budgets.empty();
    });
    return breaks_budgets ? fmt::format("\n{}: no point keeps its budgets\n", printable(workload))
                          : "";
  }
  std::string text =
      fmt::format("\n{}: best points, by {}", printable(workload), text_of(result.objectives[0])) +
      table_of(result, points, most_best) + ties_text(result, points);
  if (!result.has_front()) return text;
  std::erase_if(points, std::not_fn(&PointResult::is_on_front));
  std::vector<std::string> objectives;
  for (const Objective& objective : result.objectives) objectives.push_back(text_of(objective));
  return text + '\n' +
         wrapped(fmt::format("{}: Pareto front of {}", printable(workload),
                             fmt::join(objectives, " and "))) +
         table_of(result, points, most_on_front).substr(1);
}

// Lists the points whose reason is not empty.
std::string points_with_reasons(const StudyResult& result, const std::string& title,
                                const std::function<std::string(const PointResult&)>& reason_of) {
  std::string text;
  std::size_t count = 0;
  for (const PointResult& point : result.points) {
    const std::string reason = reason_of(point);
    if (reason.empty() || ++count > most_reasons) continue;
    text += fmt::format("{}\n  {}\n", printable(point.label()), reason);
  }
  if (count > most_reasons) text += fmt::format("and {} more\n", grouped(count - most_reasons));
  return count == 0 ? "" : "\n" + title + "\n" + text;
}

}  // namespace

std::string summary_of(const StudyResult& result) {
  std::string text =
      fmt::format("{}: {}", printable(result.name), counted_points(result.points.size()));
  if (result.failed() != 0) text += fmt::format(", {} failed", grouped(result.failed()));
  if (const std::size_t over =
          result.points.size() - std::ranges::count(result.points, "", &PointResult::budgets_text);
      over != 0)
    text += fmt::format(", {} outside the budgets", grouped(over));
  if (result.unfinished != 0)
    text += fmt::format(", and {} left to other shards", grouped(result.unfinished));
  text += '\n';
  if (!result.description.empty()) text += wrapped(printable(result.description));
  const std::string baseline = result.baseline.empty() ? "the first point of each workload"
                                                       : printable(to_text(result.baseline));
  const bool is_partial = !result.baseline.empty() && result.baseline.size() < result.keys.size();
  text += wrapped("Speed-up is over " + baseline + (is_partial ? ", all else being equal." : "."));
  if (result.samples > 1) {
    text +=
        fmt::format("Each point has {} samples, and {} marks a speed-up within their scatter.\n",
                    result.samples, scatter_sign);
  }
  for (const std::string& workload : result.workloads) text += workload_summary(result, workload);
  return text +
         points_with_reasons(result, "Outside the budgets, and not ranked",
                             &PointResult::budgets_text) +
         points_with_reasons(result, "Failed", std::mem_fn(&PointResult::failure));
}

}  // namespace millrace
