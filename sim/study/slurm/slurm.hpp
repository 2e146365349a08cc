#pragma once

#include "sim/io/process/children.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

struct SlurmOptions {
  std::size_t pack = 0;  // jobs in a task; 0 leaves it to a trial
  std::vector<std::string> sbatch;
};

// Runs the jobs as run_jobs() does, but in job arrays. `limits.at_once` bounds the running tasks of
// each array.
void run_on_slurm(const std::vector<Job>& jobs, const PointStore& store, const ChildLimits& limits,
                  const SlurmOptions& options, std::ostream& log);

// Arrays outlive the command that submitted them. Waiting for them keeps their points from being
// submitted twice.
void wait_for_earlier_arrays(const PointStore& store, std::ostream& log);

}  // namespace millrace
