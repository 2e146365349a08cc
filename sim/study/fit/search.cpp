#include "sim/study/fit/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "sim/study/fit/least_squares.hpp"

namespace millrace {
namespace {

// A small residual counts by its square, and one beyond this by its size. So a row that the model
// cannot meet does not drag the others away, and the cost follows the mean error.
constexpr double soft_residual = 0.05;
constexpr double negligible_residual = 1e-4;
constexpr double failed_residual = 10;
constexpr double finest_move = 0.005;
constexpr double coarse_step = 0.01;
// A step is repeated while it brings the cost below this share.
constexpr double worthwhile_cost = 0.95;

std::vector<double> finely_scanned_positions() {
  constexpr int parts = 12;
  std::vector<double> positions;
  for (int part = 0; part <= parts; ++part) positions.push_back(part / double{parts});
  return positions;
}

Residuals softened(Residuals residuals) {
  for (double& each : residuals) each *= std::sqrt(2 / (1 + std::hypot(1, each / soft_residual)));
  return residuals;
}

// Simulated figures move in steps and are flat where a key is not the limit, which a method that
// follows slopes cannot see past. So it alternates with plain moves of one key at a time.
class KeySearch {
 public:
  KeySearch(const std::vector<VariedKey>& keys, const FitRunner& run_trials,
            std::size_t most_trials)
      : keys_(keys), run_trials_(run_trials), most_trials_(most_trials) {}

  SearchOutcome run(const Positions& start) {
    evaluate({start});
    settle();
    // The start may have led to a valley that is not the deepest.
    const double first_cost = best_cost_;
    try_positions([](std::size_t) { return finely_scanned_positions(); });
    descend(snapped(Positions(keys_.size(), 0.5)), false);
    if (best_cost_ < worthwhile_cost * first_cost) settle();
    const auto has_failed = [](const auto& each) { return each.second.empty(); };
    return {best_, known_.size(),
            static_cast<std::size_t>(std::ranges::count_if(known_, has_failed)), !is_cut_short_};
  }

 private:
  bool is_over() const {
    return is_cut_short_ || best_cost_ < negligible_residual * negligible_residual;
  }

  void settle() {
    for (double before = HUGE_VAL; best_cost_ < worthwhile_cost * before && !is_over();) {
      before = best_cost_;
      try_positions([](std::size_t) { return scanned_positions; });
      descend(best_, false);
      descend(best_, true);
      for (int halvings = 0; std::ldexp(widest_move, -halvings) >= finest_move; ++halvings)
        move_singly(std::ldexp(widest_move, -halvings));
    }
  }

  void evaluate(const std::vector<Positions>& trials) {
    std::vector<Positions> fresh;
    for (const Positions& trial : trials) {
      if (known_.contains(trial) || std::ranges::count(fresh, trial) != 0 || is_over()) continue;
      is_cut_short_ = known_.size() + fresh.size() == most_trials_;
      if (!is_cut_short_) fresh.push_back(trial);
    }
    const std::vector<std::optional<Residuals>> outcomes = run_trials_(fresh);
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      known_[fresh[i]] = outcomes[i] ? softened(*outcomes[i]) : Residuals();
      if (const double cost = cost_of(fresh[i]); cost < best_cost_) {
        best_cost_ = cost;
        best_ = fresh[i];
      }
    }
  }

  // Returns null if the trial failed or was not run.
  const Residuals* residuals_of(const Positions& trial) const {
    const auto found = known_.find(trial);
    return found == known_.end() || found->second.empty() ? nullptr : &found->second;
  }

  double cost_of(const Positions& trial) const {
    const Residuals* residuals = residuals_of(trial);
    return residuals == nullptr
               ? HUGE_VAL
               : dot_product(*residuals, *residuals) / static_cast<double>(residuals->size());
  }

  // Tries each key alone at each of its positions, and then all keys at their best.
  void try_positions(const std::function<std::vector<double>(std::size_t key)>& positions_of) {
    const Positions from = best_;
    std::vector<Positions> trials;
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      for (const double position : positions_of(key))
        trials.push_back(with_position(from, key, keys_[key].snapped(position)));
    }
    evaluate(trials);
    Positions joint = from;
    for (const Positions& trial : trials) {
      const std::size_t key = std::ranges::mismatch(trial, from).in1 - trial.begin();
      if (key < keys_.size() && cost_of(trial) < cost_of(with_position(from, key, joint[key])))
        joint[key] = trial[key];
    }
    evaluate({joint});
  }

  void move_singly(double move) {
    for (double before = HUGE_VAL; best_cost_ < worthwhile_cost * before;) {
      before = best_cost_;
      try_positions([this, move](std::size_t key) {
        return std::vector{keys_[key].moved(best_[key], -move), keys_[key].moved(best_[key], move)};
      });
    }
  }

  bool is_coarse(std::size_t key) const {
    const double position = best_[key];
    const double next = keys_[key].moved(position, position < 0.5 ? 1e-3 : -1e-3);
    return std::abs(next - position) > coarse_step;
  }

  Positions snapped(Positions trial) const {
    for (std::size_t key = 0; key < keys_.size(); ++key)
      trial[key] = keys_[key].snapped(trial[key]);
    return trial;
  }

  // Slopes are taken over a move that is large enough to rise above the scatter of the figures. A
  // key has none if it is held, or if it is at an end of its range and would leave it.
  Slopes slopes_at(const Positions& trial, const std::vector<bool>& held) {
    constexpr double move = widest_move / 4;
    std::vector<Positions> others;
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      const double other = keys_[key].moved(trial[key], trial[key] + move > 1 ? -move : move);
      others.push_back(held[key] ? trial : with_position(trial, key, other));
    }
    evaluate(others);
    const Residuals& here = *residuals_of(trial);
    Slopes slopes;
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      const Residuals* there = residuals_of(others[key]);
      slopes.push_back(
          slope_between(here, there != nullptr ? *there : here, others[key][key] - trial[key]));
      const double rise = dot_product(slopes.back(), here);
      if ((trial[key] <= 0 && rise > 0) || (trial[key] >= 1 && rise < 0))
        std::ranges::fill(slopes.back(), 0);
    }
    return slopes;
  }

  // Between the values that a key takes, the residuals follow the last slopes. Once whole numbers
  // have been rounded, a second descent holds them and lets the other keys make up for that.
  void descend(const Positions& from, bool holds_coarse_keys) {
    std::vector<bool> held(keys_.size());
    for (std::size_t key = 0; key < held.size(); ++key)
      held[key] = holds_coarse_keys && is_coarse(key);
    const std::set<bool> kinds(held.begin(), held.end());
    if (is_over() || (holds_coarse_keys && kinds.size() == 1)) return;
    evaluate({from});
    if (residuals_of(from) == nullptr) return;
    const std::size_t rows = residuals_of(from)->size();
    Slopes slopes(keys_.size(), Residuals(rows));
    const auto residuals_at = [&](const Positions& trial) {
      const Positions real = snapped(trial);
      evaluate({real});
      if (residuals_of(real) == nullptr) return Residuals(rows, failed_residual);
      Residuals residuals = *residuals_of(real);
      for (std::size_t key = 0; key < keys_.size(); ++key)
        add_multiple(residuals, slopes[key], std::clamp(trial[key], 0.0, 1.0) - real[key]);
      return residuals;
    };
    minimise_squares(from, rows, residuals_at, [&](const Positions& trial) {
      return slopes = slopes_at(snapped(trial), held);
    });
  }

  const std::vector<VariedKey>& keys_;
  const FitRunner& run_trials_;
  std::size_t most_trials_;
  std::map<Positions, Residuals> known_;  // A trial that failed has no residuals.
  Positions best_;
  double best_cost_ = HUGE_VAL;
  bool is_cut_short_ = false;
};

}  // namespace

Positions with_position(Positions trial, std::size_t key, double position) {
  trial[key] = position;
  return trial;
}

SearchOutcome search_best_trial(const std::vector<VariedKey>& keys, const Positions& start,
                                const FitRunner& run_trials, std::size_t most_trials) {
  return KeySearch(keys, run_trials, most_trials).run(start);
}

}  // namespace millrace
