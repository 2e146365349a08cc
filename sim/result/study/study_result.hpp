#pragma once

#include "sim/result/study/readings.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {

struct Objective {
  std::string name;  // a metric or a swept key
  bool maximise = false;
};

struct PointResult {
  std::string workload;
  Settings keys;        // its value of each swept key
  std::string failure;  // why it has no metrics
  std::string file;     // its whole result, relative to the study's output folder
  Readings metrics;
  std::optional<double> speedup;  // its baseline's time over its own
  bool is_baseline = false;
  bool is_on_front = false;  // no point of its workload beats it in the objectives

  bool ok() const { return failure.empty(); }
  // Returns a metric or a swept key as a number; a quantity counts in its smallest unit.
  std::optional<double> amount(std::string_view name) const;
  // "dlrm, dram.channels=2, l2.size=4 MiB", whatever the order of the keys in the study.
  std::string label() const;
};

// What a sweep found.
struct StudyResult {
  std::string name;
  std::string description;
  std::vector<std::string> workloads;
  std::vector<std::string> keys;      // those swept; `config` and `variant` may be among them
  std::vector<std::string> metrics;   // all that any point has
  Settings baseline;                  // empty if each workload's first point is its baseline
  std::vector<Objective> objectives;  // at least one; the first ranks the points
  std::vector<PointResult> points;
  std::size_t unfinished = 0;   // points of other shards, which `points` leaves out
  std::size_t failed_here = 0;  // the failed points that are not another shard's

  // With one objective there is only a ranking.
  bool has_front() const { return objectives.size() > 1; }
  std::size_t failed() const;
  // The points of a workload that have every objective, the best first.
  std::vector<const PointResult*> ranking(const std::string& workload) const;
  // Sets `is_on_front`.
  void mark_front();
};

}  // namespace millrace
