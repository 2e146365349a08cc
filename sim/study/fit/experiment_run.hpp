#pragma once

#include <string>
#include <vector>

#include "sim/io/json/json.hpp"
#include "sim/machine/config.hpp"
#include "sim/study/fit/measurements.hpp"

namespace millrace {

// Simulates in this process, which can do so only once. Returns an object with the value of each of
// `metrics`, or in its place a text that says why there is none.
JsonPtr run_experiment(const Config& config, const Experiment& experiment,
                       const std::vector<std::string>& metrics);

}  // namespace millrace
