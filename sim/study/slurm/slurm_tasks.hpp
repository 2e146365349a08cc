#pragma once

#include "sim/io/process/children.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

// The jobs of one element of a job array.
using SlurmTask = std::vector<Job>;

// `pack` jobs to a task. If it is 0, a brief trial here tells how many fill about a minute.
std::vector<SlurmTask> pack_tasks(const std::vector<Job>& jobs, std::size_t pack);

// One a line, so that a task needs neither the study nor the other tasks. Each has the command's
// outputs too, since a node must not read those either.
void write_tasks(const std::filesystem::path& file, const std::vector<SlurmTask>& tasks,
                 const ChildLimits& limits);
// What a node does.
void run_task(const std::filesystem::path& file, std::size_t index, const PointStore& store,
              std::size_t at_once, std::ostream& log);

}  // namespace millrace
