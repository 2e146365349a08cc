#pragma once

#include <ostream>

#include "sim/study/sweep/points.hpp"

namespace millrace {

struct Config;

// One simulation, with the arguments that `run` would take.
struct Job {
  std::string label;  // The study gives the workload this name.
  std::string config;
  std::string workload;
  std::vector<std::string> settings;
  std::vector<std::string> params;
  // This is the stem of the job's files. The same machine, workload, parameters and number of
  // samples give the same name.
  std::string name;
  std::size_t samples = 1;
};

struct JobList {
  std::vector<Job> jobs;  // Points that come to the same simulation share a job.
  std::vector<std::size_t> job_of_point;
};

// Loads the config and opens the workload of every point, so it throws if any is bad, or if a name
// is misspelt. With `checks_tolerances`, that goes for the metrics of tolerances too.
JobList checked_jobs(const Study& study, const std::vector<StudyPoint>& points,
                     std::ostream& warnings, bool checks_tolerances = false);

// Loads a job's config. Throws if the files no longer give the machine that the job was named
// after.
Config config_of(const Job& job);

}  // namespace millrace
