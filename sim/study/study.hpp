#pragma once

#include <chrono>

#include "sim/result/study/limits.hpp"
#include "sim/result/study/study_result.hpp"

namespace millrace {

inline constexpr std::size_t most_points = 100'000;

// One step along an axis.
struct AxisValue {
  Settings shown;    // in the table; every choice of an axis has the same keys
  Settings applied;  // to the run, with paths that hold from the working folder
};
using StudyAxis = std::vector<AxisValue>;

struct RandomSample {
  std::uint64_t count;
  std::uint64_t seed;
};

// A study file. Its points are all the ways to take a choice from each axis.
struct Study {
  std::string file;
  std::string description;
  Settings fixed;               // under the axes
  std::vector<StudyAxis> axes;  // the workloads first
  Settings overrides;           // over them
  std::vector<Settings> excluded;
  std::optional<RandomSample> sample;
  Settings baseline;
  std::vector<Objective> objectives;
  std::vector<std::string> metrics;
  std::optional<std::chrono::microseconds> timeout;
  std::vector<Tolerance> tolerances;
  std::vector<Budget> budgets;
};

// What the command line says instead of the file, or on top of it.
struct StudyFlags {
  std::vector<std::string> settings;
  std::vector<std::string> params;
  std::vector<std::string> baseline;
  std::vector<std::string> objectives;
  std::vector<std::string> tolerances;
  std::string timeout;
};

// `name` is a shipped study or a path.
Study load_study(const std::string& name, const StudyFlags& flags = {});

}  // namespace millrace
