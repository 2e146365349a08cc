#pragma once

#include "sim/result/study/limits.hpp"
#include "sim/result/study/readings.hpp"
#include "sim/result/study/setting.hpp"
#include "sim/result/study/spread.hpp"

namespace millrace {

struct Objective {
  std::string name;  // This names a metric or a swept key.
  bool maximise = false;
};

struct PointResult {
  std::string workload;
  Settings keys;        // These are the point's values of the swept keys.
  std::string failure;  // This says why the point has no metrics.
  std::string file;     // The result's path is relative to the study's output folder.
  Readings metrics;
  std::optional<double> speedup;  // This is its baseline's time over its own.
  bool is_baseline = false;
  bool is_on_front = false;                 // The point is on its workload's Pareto front.
  std::vector<std::string> broken_budgets;  // Each is a sentence. Such a point is not ranked.
  Spread spread;                            // It has the ranges of `metrics` only.
  // With samples, these say whether the point's time is within the scatter of its baseline's, and
  // its first objective within that of the best point's.
  std::optional<bool> is_within_scatter;
  std::optional<bool> ties_with_best;

  bool ok() const { return failure.empty(); }
  // Returns a metric or a swept key as a number; a quantity counts in its smallest unit.
  std::optional<double> amount(std::string_view name) const;
  // Returns a text such as "dlrm, dram.channels=2, l2.size=4 MiB", with the keys sorted.
  std::string label() const;
  std::optional<MetricValue> metric(std::string_view path) const;
  // Lists the broken budgets on one line, which is empty if there are none.
  std::string budgets_text() const;
  bool falls_under(const Budget& budget) const;
  // Adds to `broken_budgets`, if the budget is for this point.
  void hold_to(const Budget& budget);
  // Tells whether a metric or key is within the scatter of another point's. It is empty without
  // samples, or if a point lacks the metric.
  std::optional<bool> ties_with(const PointResult& other, std::string_view name) const;
};

// The results of a sweep.
struct StudyResult {
  std::string name;
  std::string description;
  std::vector<std::string> workloads;
  std::vector<std::string> keys;     // The swept keys may include `config` and `variant`.
  std::vector<std::string> metrics;  // These are all the metrics that any point has.
  Settings baseline;                 // If it is empty, each workload's first point is its baseline.
  std::vector<Objective> objectives;  // There is at least one, and the first ranks the points.
  std::vector<PointResult> points;
  std::size_t unfinished = 0;  // This counts the points of other shards, which `points` leaves out.
  std::size_t failed_here = 0;  // This counts the failed points that are not another shard's.
  bool has_budgets = false;
  std::size_t samples = 1;

  // A Pareto front needs at least two objectives.
  bool has_front() const { return objectives.size() > 1; }
  std::size_t failed() const;
  // Returns the points of a workload that have every objective and keep their budgets, the best
  // first.
  std::vector<const PointResult*> ranking(const std::string& workload) const;
  // Sets `is_on_front` for the points of each workload's Pareto front, which is over all
  // objectives.
  void mark_front();
  // Sets `ties_with_best` for the ranked points.
  void mark_ties();
};

}  // namespace millrace
