#pragma once

#include <string>
#include <vector>

#include "tests/validation/program_run.hpp"

namespace millrace::test {

// One product on one machine, both drawn at random.
struct MappingCase {
  explicit MappingCase(std::uint64_t number);

  std::string text() const;

  std::uint64_t seed;
  std::string config;
  std::vector<std::string> settings;
  std::uint64_t m = 0, n = 0, k = 0;
  std::string dtype;
};

// How much slower the default plan is than the best of so many forced ones, as a share of that.
// Each time is the mean over three DRAM latencies a nanosecond apart.
struct Regret {
  double share;
  std::string best_plan;
};
Regret regret_of(const MappingCase& drawn, std::size_t plans);

// The times of a case while one part of its machine grows.
struct GrowthSeries {
  std::string key;
  std::vector<std::string> values;
  std::vector<double> times_ns;
  // The largest share by which a step is slower than the one before, and also than that one's plan
  // on the larger machine.
  double worst_step = 0;
};
GrowthSeries growth_of(const MappingCase& drawn);
// The same while DRAM's latency goes up and down by nanoseconds.
GrowthSeries flips_of(const MappingCase& drawn);

}  // namespace millrace::test
