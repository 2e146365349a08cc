#pragma once

#include <optional>

#include "sim/compile/tiling/plan_outline.hpp"

namespace millrace {

// Decides which plan to time next. What a plan takes beyond its least time is hard to estimate, but
// plans that are alike err alike, so the errors are taken for a Gaussian process. Each trial then
// corrects the estimates around it, and the next goes to the plan that may still be fastest.
class TrialGuide {
 public:
  explicit TrialGuide(const std::vector<PlanOutline>& plans);

  // Returns nothing if no plan would gain enough, even with an error of `hope` standard deviations
  // in its favour.
  std::optional<std::size_t> next(double hope) const;
  // `ns` is infinite for a plan that could not be timed.
  void record(std::size_t plan, double ns);
  // The fastest plan so far, if any was timed.
  std::optional<std::size_t> best() const;

 private:
  struct Belief {
    double error = 0;  // This is the expected logarithm of the real excess over the estimated one.
    double variance;
    std::vector<double> weights;  // This is its row of the Cholesky factor, one for each trial.
    bool was_tried = false;
  };

  const std::vector<PlanOutline>& plans_;
  std::vector<Belief> beliefs_;
  std::vector<double> times_ns_;
};

}  // namespace millrace
