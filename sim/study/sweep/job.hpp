#pragma once

#include <ostream>

#include "sim/study/sweep/points.hpp"

namespace millrace {

struct Config;

// One simulation, as `run` would be given it.
struct Job {
  std::string label;  // the name that the study gives its workload
  std::string config;
  std::string workload;
  std::vector<std::string> settings;
  std::vector<std::string> params;
  // The stem of its files, which is the same for the same machine, workload and parameters.
  std::string name;
};

struct JobList {
  std::vector<Job> jobs;  // points that come to the same simulation share one
  std::vector<std::size_t> job_of_point;
};

// Loads the config and opens the workload of every point, so it throws if any is bad, or if a name
// is misspelt. With `checks_limits`, that goes for the metrics of tolerances and budgets too.
JobList checked_jobs(const Study& study, const std::vector<StudyPoint>& points,
                     std::ostream& warnings, bool checks_limits = false);

// Loads a job's config. Throws if the files no longer give the machine that the job was named
// after.
Config config_of(const Job& job);

}  // namespace millrace
