#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/io/json/json.hpp"
#include "sim/study/fit/row_simulator.hpp"
#include "sim/study/fit/sensitivity.hpp"
#include "sim/study/fit/validation.hpp"

namespace millrace {

struct FitRequest {
  std::vector<std::string> varied;    // Each is KEY=LOW:HIGH.
  std::vector<std::string> held_out;  // These patterns name rows, unless there is only "none".
  std::size_t most_trials = 0;        // With 0, the limit follows the number of keys.
};

struct FittedKey {
  VariedKey range;
  std::string before;  // It is empty if the config does not state the key.
  double position;
  KeyFinding found;

  std::string value() const { return range.value_at(position); }
};

// In both validations, the rows that count as fitted are those that this fit used.
struct Fit {
  std::vector<FittedKey> keys;
  Validation before;
  Validation after;
  SearchOutcome search;
  std::string first_failure;  // This says why a trial failed, if any did.
};

Fit fit_keys(Measurements measurements, const FitRequest& request, RowSimulator& simulator);

// Returns a config, to be stored at `file`, that extends the fit's with `settings` and the keys.
JsonPtr fitted_config(const Fit& fit, std::vector<std::string> settings,
                      const std::filesystem::path& file);

}  // namespace millrace
