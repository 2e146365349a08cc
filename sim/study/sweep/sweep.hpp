#pragma once

#include "sim/study/slurm/slurm.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

// A shard runs every `count`-th job, starting from the one numbered `index`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};
// Reads "I/N". Schedulers count from 0 or from 1, so shard 0 is shard N.
Shard parse_shard(const std::string& text);

struct SweepOptions {
  std::size_t at_once = 0;  // 0 is as many as there is room for
  Shard shard;
  std::optional<SlurmOptions> slurm;
  bool checks_tolerances = false;  // a misspelt tolerance then stops the sweep
};

// A sweep simulates the points of a study into a store, and collects them from there into a table.
class Sweep {
 public:
  // Checks every point, and writes nothing. Progress and warnings go to `log`.
  Sweep(const Study& study, SweepOptions options, std::ostream& log);

  // Tells the FileGuard of the files that the study's traces name. It may take seconds.
  void look_for_inputs() const;
  // Simulates the points that have no result in the store.
  void run(const PointStore& store) const;
  // Reads the results, with the metrics that `patterns` match and those that the study names.
  StudyResult collect(const PointStore& store, std::vector<std::string> patterns) const;

 private:
  bool is_own(std::size_t job) const { return job % options_.shard.count == options_.shard.index; }
  std::optional<PointResult> result_of(std::size_t point, const PointStore& store,
                                       const std::vector<std::string>& patterns) const;

  const Study& study_;
  SweepOptions options_;
  std::ostream& log_;
  std::vector<StudyPoint> points_;
  JobList list_;
};

// A sweep's table has these metrics besides those at the top level of a result.
extern const std::vector<std::string> table_metrics;

}  // namespace millrace
