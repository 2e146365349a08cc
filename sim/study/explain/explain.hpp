#pragma once

#include <functional>
#include <optional>

#include "sim/result/study/spread.hpp"
#include "sim/study/explain/resources.hpp"

namespace millrace {

class Workload;

// A change to the machine, and the outcome of running with it.
struct Trial {
  WhatIf change;
  std::optional<Time> time;  // It is empty if the change was refused or the run failed.
  double speedup = 0;
  double energy_pj = 0;
  std::string bottleneck;
  std::string failure;
  std::optional<MinMax> time_range_ns;  // It is empty without samples.
  bool is_within_scatter = false;       // That range overlaps the unchanged machine's.

  // A difference under half a percent is noise, such as another tiling or alignment causes.
  bool gains() const { return speedup > 1.005 && !is_within_scatter; }
  bool is_free() const { return speedup >= 1 / 1.005 || is_within_scatter; }
};

struct Explanation {
  JsonPtr baseline;  // This is the unchanged machine's result, without `ops`.
  std::string title;
  std::string verdict;
  Spread spread;
  // Each list is sorted by speed-up, the best first.
  std::vector<Trial> ideal, doubled, halved;
  std::optional<Trial> all_free_halvings;  // It is tried only if several halvings are free.

  // Returns the best doubling in the part that gains most from being ideal, or else in any part.
  const Trial* best_step() const;
};

struct ExplainRequest {
  std::string config;
  std::string workload;
  std::vector<std::string> settings;
  std::vector<std::string> params;
  std::size_t jobs = 0;  // 0 means one for each processor.
  std::size_t samples = 1;
  std::function<void(const Workload&)> on_open;
  std::function<void(std::size_t done, std::size_t count)> on_progress;
};

// Runs the workload as given and with each change, each in a child process. Throws as `run` would
// if the first of those fails.
Explanation explain(const ExplainRequest& request);

}  // namespace millrace
