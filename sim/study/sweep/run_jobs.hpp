#pragma once

#include "sim/io/process/children.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

// Simulates in this process, which can do so only once. Adds the files that it reads to `inputs`.
JobOutcome simulate(const Job& job, Inputs& inputs);

// Runs each job in a child process, and saves its result or why it has none. Throws only if the
// store cannot be written, or if a job reads an output of the command. Progress goes to `log`.
void run_jobs(const std::vector<Job>& jobs, const PointStore& store, const ChildLimits& limits,
              std::ostream& log);

}  // namespace millrace
