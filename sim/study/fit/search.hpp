#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/study/fit/varied_key.hpp"

namespace millrace {

// A trial has a position for each varied key.
using Positions = std::vector<double>;
// A residual is the logarithm of a row's simulated figure over its measured one.
using Residuals = std::vector<double>;
// Simulates several trials at once. One that cannot be simulated gives nothing.
using FitRunner =
    std::function<std::vector<std::optional<Residuals>>(const std::vector<Positions>&)>;

// A round of the search ends with moves of this share of a range, and then of ever smaller ones.
inline constexpr double widest_move = 0.16;
// Each round begins by trying each key at these positions.
inline const std::vector<double> scanned_positions{1.0 / 6, 0.5, 5.0 / 6};

// Returns `trial` with one key at another position.
Positions with_position(Positions trial, std::size_t key, double position);

struct SearchOutcome {
  Positions best;
  std::size_t trials;
  std::size_t failed_trials;
  bool has_settled;  // If not, the limit on trials ended the search.
};

// Finds the trial with the smallest residuals. `start` must be one that can be simulated. The
// outcome depends on the residuals alone, and not on the order in which runs end.
SearchOutcome search_best_trial(const std::vector<VariedKey>& keys, const Positions& start,
                                const FitRunner& run_trials, std::size_t most_trials);

}  // namespace millrace
