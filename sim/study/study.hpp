#pragma once

#include <chrono>

#include "sim/result/study/limits.hpp"
#include "sim/result/study/study_result.hpp"

namespace millrace {

inline constexpr std::size_t most_points = 100'000;

// One of the values that an axis takes.
struct AxisValue {
  Settings shown;    // as the table shows it; all values of an axis have the same keys
  Settings applied;  // as the run gets it, with paths that hold from the working folder
};
using StudyAxis = std::vector<AxisValue>;

struct RandomSample {
  std::uint64_t count;
  std::uint64_t seed;
};

// The content of a study file. Its points are all combinations of one value from each axis.
struct Study {
  std::string file;
  std::string description;
  Settings fixed;               // apply to every point, unless an axis sets the key
  std::vector<StudyAxis> axes;  // the first axis is that of the workloads
  Settings overrides;           // come from the command line, and are applied last
  std::vector<Settings> excluded;
  std::optional<RandomSample> sample;
  Settings baseline;
  std::vector<Objective> objectives;
  std::vector<std::string> metrics;
  std::optional<std::chrono::microseconds> timeout;
  std::vector<Tolerance> tolerances;
  std::vector<Budget> budgets;
  std::size_t samples = 1;  // the runs of each point, from `--samples`
};

// The flags that replace parts of a study file or add to it.
struct StudyFlags {
  std::vector<std::string> settings;
  std::vector<std::string> params;
  std::vector<std::string> baseline;
  std::vector<std::string> objectives;
  std::vector<std::string> tolerances;
  std::string timeout;
  bool exact = false;
  std::size_t samples = 0;  // 0 if the flag is not given
};

// Reads the values of `--tolerance`.
std::vector<Tolerance> tolerances_of(const StudyFlags& flags);

// `name` is a shipped study or a path.
Study load_study(const std::string& name, const StudyFlags& flags = {});

}  // namespace millrace
