#pragma once

#include "sim/io/process/children.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

// The jobs of one element of a job array.
using SlurmTask = std::vector<Job>;

// Puts `pack` jobs into each task. If `pack` is 0, a brief trial on this host tells how many jobs
// fill about a minute.
std::vector<SlurmTask> pack_tasks(const std::vector<Job>& jobs, std::size_t pack);

// Writes one task on each line, so that a task needs neither the study nor the other tasks. Each
// line lists the command's outputs too, since a node must refuse to read those.
void write_tasks(const std::filesystem::path& file, const std::vector<SlurmTask>& tasks,
                 const ChildLimits& limits);
// Runs the task on line `index` of that file. The batch script calls it on a compute node.
void run_task(const std::filesystem::path& file, std::size_t index, const PointStore& store,
              std::size_t at_once, std::ostream& log);

}  // namespace millrace
