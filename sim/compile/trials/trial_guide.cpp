#include "sim/compile/trials/trial_guide.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace millrace {
namespace {

// These are the standard deviations of the error that all plans share, that of a neighbourhood of
// plans, and that of a single plan.
constexpr double common_error = 0.3, local_error = 0.5, own_error = 0.15;
// A smaller gain than this share is not worth a trial.
constexpr double worthwhile = 0.015;

// The least time is an estimate too, so every plan has an excess of some percent.
double floor_of(const PlanOutline& plan) {
  return std::min(plan.estimate.least_ns, plan.estimate.ns) * 0.97;
}

// The squared distance of two plans. Halving a tile's side twice counts as much as another order.
double distance(const PlanOutline& a, const PlanOutline& b) {
  const auto octaves = [](std::uint64_t x, std::uint64_t y) {
    const double apart = std::log2(static_cast<double>(x) / static_cast<double>(y)) / 2;
    return apart * apart;
  };
  double sum = octaves(a.cores, b.cores) + octaves(a.division.split, b.division.split);
  for (std::size_t loop = 0; loop < a.tile.size.size(); ++loop)
    sum += octaves(a.tile.size[loop], b.tile.size[loop]);
  const auto differences =
      (a.staged.operands ^ b.staged.operands).count() + (a.tile.order != b.tile.order ? 1 : 0) +
      (a.division.by_owners != b.division.by_owners || a.in_waves != b.in_waves ? 1 : 0);
  return sum + static_cast<double>(differences);
}

double likeness(const PlanOutline& a, const PlanOutline& b) {
  return std::exp(-2 * distance(a, b));
}

double covariance(const PlanOutline& a, const PlanOutline& b) {
  return common_error * common_error + local_error * local_error * likeness(a, b) +
         (&a == &b ? own_error * own_error : 0);
}

}  // namespace

TrialGuide::TrialGuide(const std::vector<PlanOutline>& plans)
    : plans_(plans), times_ns_(plans.size(), std::numeric_limits<double>::infinity()) {
  for (const PlanOutline& plan : plans) beliefs_.push_back({.variance = covariance(plan, plan)});
}

std::optional<std::size_t> TrialGuide::next(double hope) const {
  std::optional<std::size_t> chosen;
  double lowest_ns = std::ranges::min(times_ns_) * (1 - worthwhile);
  // A plan that keeps its engines as long as the fastest one took has nothing to gain.
  const double fastest_ns = std::ranges::min(times_ns_) * (1 - worthwhile / 3);
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    const Belief& belief = beliefs_[i];
    const double floor_ns = floor_of(plans_[i]);
    const double hoped_ns =
        floor_ns + (plans_[i].estimate.ns - floor_ns) *
                       std::exp(belief.error - hope * std::sqrt(belief.variance));
    if (belief.was_tried || hoped_ns >= lowest_ns || plans_[i].estimate.least_ns >= fastest_ns)
      continue;

    chosen = i;
    lowest_ns = hoped_ns;
  }
  return chosen;
}

std::optional<std::size_t> TrialGuide::best() const {
  const auto fastest = std::ranges::min_element(times_ns_);
  if (!std::isfinite(*fastest)) return std::nullopt;
  return fastest - times_ns_.begin();
}

void TrialGuide::record(std::size_t plan, double ns) {
  beliefs_[plan].was_tried = true;
  if (!std::isfinite(ns)) return;
  times_ns_[plan] = ns;

  const Belief tried = beliefs_[plan];
  const double deviation = std::sqrt(tried.variance);
  const double floor_ns = floor_of(plans_[plan]);
  const double ratio =
      std::clamp((ns - floor_ns) / (plans_[plan].estimate.ns - floor_ns), 0.2, 5.0);
  const double surprise = (std::log(ratio) - tried.error) / deviation;
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    Belief& belief = beliefs_[i];
    if (belief.was_tried) continue;
    const double known = std::inner_product(belief.weights.begin(), belief.weights.end(),
                                            tried.weights.begin(), 0.0);
    const double weight = (covariance(plans_[i], plans_[plan]) - known) / deviation;
    belief.weights.push_back(weight);
    belief.error += weight * surprise;
    belief.variance -= weight * weight;
  }
}

}  // namespace millrace
