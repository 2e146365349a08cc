#include "sim/study/fit/sensitivity.hpp"

#include <algorithm>
#include <cmath>

#include "sim/study/fit/least_squares.hpp"

namespace millrace {
namespace {

// No measurement is taken to be more exact than this.
constexpr double least_scatter = 0.005;
// A key is not determined if its standard error is above this share of its range.
constexpr double largest_uncertainty = 0.25;
// Nor is it if other keys can mimic all but this share of its effect.
constexpr double least_own_effect = 0.1;

double length_of(const std::vector<double>& values) {
  return std::sqrt(dot_product(values, values));
}

// The residuals at a trial, and with each key alone at a lower and at a higher position.
class Neighbourhood {
 public:
  using Sides = std::function<std::pair<double, double>(std::size_t key)>;

  Neighbourhood(const Positions& centre, const Sides& positions_of, const FitRunner& run_trials) {
    for (std::size_t key = 0; key < centre.size(); ++key) {
      const auto [lower, higher] = positions_of(key);
      trials_.push_back(with_position(centre, key, lower));
      trials_.push_back(with_position(centre, key, higher));
    }
    trials_.push_back(centre);
    const std::vector<std::optional<Residuals>> outcomes = run_trials(trials_);
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      if (!outcomes[i]) trials_[i] = centre;
      residuals_.push_back(outcomes[i].value_or(*outcomes.back()));
    }
  }

  const Residuals& centre() const { return residuals_.back(); }

  Slopes slopes() const {
    Slopes all;
    for (std::size_t key = 0; key < trials_.back().size(); ++key) {
      all.push_back(slope_between(residuals_[2 * key], residuals_[2 * key + 1],
                                  trials_[2 * key + 1][key] - trials_[2 * key][key]));
    }
    return all;
  }

  bool is_flat(std::size_t key, bool upwards) const {
    const std::size_t side = 2 * key + (upwards ? 1 : 0);
    return trials_[side] != trials_.back() &&
           length_of(slope_between(centre(), residuals_[side], 1)) < least_scatter;
  }

 private:
  std::vector<Positions> trials_;
  std::vector<Residuals> residuals_;
};

// Takes in the key that explains most of this one's effect, and the next, while that helps much.
std::vector<std::string> partners_of(const std::vector<VariedKey>& keys, const Slopes& slopes,
                                     std::size_t key) {
  const double own = independent_slope(slopes, key);
  const double enough = own + least_own_effect * (length_of(slopes[key]) - own);
  std::vector<std::string> names;
  Slopes chosen{slopes[key]};
  while (chosen.size() < keys.size() && independent_slope(chosen, 0) > enough) {
    std::vector<double> left(keys.size(), HUGE_VAL);
    chosen.emplace_back();
    for (std::size_t other = 0; other < keys.size(); ++other) {
      chosen.back() = slopes[other];
      if (other != key) left[other] = independent_slope(chosen, 0);
    }
    const std::size_t best = std::ranges::min_element(left) - left.begin();
    chosen.back() = slopes[best];
    names.push_back(keys[best].key());
  }
  return names;
}

}  // namespace

std::vector<KeyFinding> judge_keys(const std::vector<VariedKey>& keys, const Positions& best,
                                   const FitRunner& run_trials) {
  const Neighbourhood around(
      best,
      [&](std::size_t key) {
        return std::pair(keys[key].moved(best[key], -widest_move),
                         keys[key].moved(best[key], widest_move));
      },
      run_trials);
  const Slopes slopes = around.slopes();
  const double freedom =
      static_cast<double>(around.centre().size()) - static_cast<double>(keys.size());
  const double scatter =
      std::max(least_scatter, length_of(around.centre()) / std::sqrt(std::max(freedom, 1.0)));

  std::vector<KeyFinding> findings(keys.size());
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const double effect = length_of(slopes[key]);
    const double own_effect = independent_slope(slopes, key);
    KeyFinding& found = findings[key];
    if (scatter > largest_uncertainty * effect) {
      found.finding = Finding::no_effect;
    } else if (scatter > largest_uncertainty * own_effect ||
               own_effect < least_own_effect * effect) {
      found = {Finding::in_combination, partners_of(keys, slopes, key)};
    } else if (around.is_flat(key, true) != around.is_flat(key, false)) {
      found.finding = around.is_flat(key, true) ? Finding::at_least : Finding::at_most;
    } else {
      const bool is_at_end = best[key] <= 0 || best[key] >= 1;
      found.finding = is_at_end ? Finding::at_range_end : Finding::determined;
      found.uncertainty = scatter / own_effect;
    }
  }
  return findings;
}

std::vector<bool> spare_rows(const std::vector<VariedKey>& keys, const Positions& start,
                             const std::vector<std::size_t>& run_of_row,
                             const FitRunner& run_trials) {
  constexpr std::size_t period = 4;
  constexpr double least_hold = 0.6;
  const std::size_t runs = std::ranges::max(run_of_row) + 1;
  std::vector<bool> spare(run_of_row.size());
  if (runs < period) return spare;
  const auto scanned_ends = [&keys](std::size_t key) {
    return std::pair(keys[key].snapped(scanned_positions.front()),
                     keys[key].snapped(scanned_positions.back()));
  };
  const Slopes whole = Neighbourhood(start, scanned_ends, run_trials).slopes();
  Slopes kept = whole;
  std::size_t spared = 0;
  for (std::size_t run = 0; run < runs && runs - spared > keys.size(); ++run) {
    if (run + 1 < (spared + 1) * period) continue;
    Slopes without = kept;
    std::vector<bool> marked = spare;
    for (std::size_t row = 0; row < spare.size(); ++row) {
      if (run_of_row[row] != run) continue;
      marked[row] = true;
      for (std::vector<double>& column : without) column[row] = 0;
    }
    bool holds = true;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      holds = holds && independent_slope(without, key) + least_scatter >=
                           least_hold * independent_slope(whole, key);
    }
    if (!holds) continue;
    kept = std::move(without);
    spare = std::move(marked);
    ++spared;
  }
  return spare;
}

}  // namespace millrace
