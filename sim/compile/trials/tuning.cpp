#include "sim/compile/trials/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "sim/compile/lower/single_tile.hpp"
#include "sim/compile/trials/plan_trial.hpp"
#include "sim/compile/trials/trial_guide.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The errors of the estimate even out over many small operations.
constexpr double least_share = 0.45;
// A trial does not see weights arrive during other operations, so those must be a small part.
constexpr double least_share_with_early_weights = 0.75;
// Each trial that is allowed adds this share of the operation's work to the budget, within these
// bounds. Work is counted as so many requests, of which a million take about a second.
constexpr double share_of_a_run = 1.0 / 6, least_work = 21'000, most_work = 42'000;
// Fewer whole runs than these would tell less than samples do.
constexpr double fewest_runs = 3;
// The budget is enough for so many samples. Shorter ones see little but how the cores start in
// step.
constexpr double samples = 10;
// A sample errs by some percent, so the cost model's choice has a lead of this factor.
constexpr double doubt_of_a_sample = 1.03;

// A plan may be far faster than all that are like it, so half of the budget can go to long shots.
// Those seldom win, and so are only for operations whose trials are cheap.
constexpr double fair_hope = 1.5, faint_hope = 3.5;
// Where the cost model is this near to its choice's time, costly trials seldom find a better one.
constexpr double as_estimated = 0.015;

constexpr double unbounded = std::numeric_limits<double>::infinity();

// The operations that share one outline.
struct Alike {
  const ScheduledOperation* first;
  Planner planner;
  double ns = 0;  // This is the estimate for all of them.
};

std::vector<Alike> group_alike(const std::deque<ScheduledOperation>& operations, DmaSelector& dmas,
                               const IndexTracker& indices) {
  std::vector<Alike> groups;
  std::map<PlanKey, std::pair<std::size_t, double>> known;
  for (const ScheduledOperation& scheduled : operations) {
    const Operation& op = scheduled.op;
    CompileContext& context = *scheduled.context;
    if (op.is(ops::begin) || context.cores != context.config.cores.size()) break;
    if (!op.is_compute()) continue;
    context.rooms = scheduled.rooms;
    try {
      LoweringJob job(op, context, dmas, indices);
      if (!is_tiled_by_plan(job)) continue;
      Planner planner(context, op, job.workers(), job.choices());
      const auto [entry, is_new] = known.try_emplace(planner.key());
      auto& [group, each_ns] = entry->second;
      if (is_new) {
        each_ns = planner.plan().outline.estimate.ns;
        group = groups.size();
        groups.push_back({&scheduled, std::move(planner)});
      }
      groups[group].ns += each_ns;
    } catch (const InputError&) {
      // The compiler reports this in its turn, and the run ends there.
      return {};
    }
  }
  return groups;
}

// Two orders with the very same estimate walk the tiles alike, so one trial does for both.
bool are_alike(const PlanOutline& a, const PlanOutline& b) {
  return a.estimate.ns == b.estimate.ns && a.tile.size == b.tile.size &&
         a.staged.operands == b.staged.operands && a.blocks.size == b.blocks.size &&
         a.cores == b.cores && a.in_waves == b.in_waves;
}

// The first is the plan that the operation would have without trials.
std::vector<PlanOutline> distinct_candidates(const Planner& planner) {
  std::vector plans{planner.plan().outline};
  for (PlanOutline& plan : planner.candidates(Effort::for_trials)) {
    if (!are_alike(plan, plans.front()) && !are_alike(plan, plans.back()))
      plans.push_back(std::move(plan));
  }
  return plans;
}

// Returns the fastest plan, if any could be timed.
std::optional<std::size_t> race(const std::vector<PlanOutline>& plans, const PlanTrial& trial,
                                std::uint64_t trials, double budget) {
  const double first_work = trial.host_work(plans.front());
  const bool are_cheap = first_work <= budget / samples;
  const double kept_back = are_cheap ? budget / 2 : budget;
  const double dearest = std::max(budget / samples, 2 * first_work);
  TrialGuide guide(plans);
  for (std::optional<std::size_t> next = 0; next && trials > 0;) {
    const PlanOutline& plan = plans[*next];
    const double work = trial.host_work(plan);
    const bool is_affordable = work <= std::min(budget, dearest);
    const double ns = is_affordable ? trial.time_ns(plan) : unbounded;
    const bool is_first = *next == 0;
    if (is_first && !are_cheap && std::abs(ns / plan.estimate.ns - 1) <= as_estimated) return 0;
    guide.record(*next, is_first && !trial.is_whole(plan) ? ns / doubt_of_a_sample : ns);
    budget -= is_affordable ? work : 0;
    trials -= is_affordable ? 1 : 0;
    next = guide.next(fair_hope);
    if (!next && budget > kept_back) next = guide.next(faint_hope);
  }
  return guide.best();
}

// Whether a short sample shows that the first plan takes about the least time that any could.
bool is_unbeatable(const std::vector<PlanOutline>& plans, const PlanTrial& glance, double budget) {
  const double least_ns = std::ranges::min(
      plans | std::views::transform([](const auto& plan) { return plan.estimate.least_ns; }));
  const double near_ns = least_ns * doubt_of_a_sample;
  return plans.front().estimate.ns <= near_ns && !glance.is_whole(plans.front()) &&
         glance.host_work(plans.front()) <= budget && glance.time_ns(plans.front()) <= near_ns;
}

void tune(const Alike& group, std::uint64_t trials, const TaskTimer& timer) {
  CompileContext& context = *group.first->context;
  context.rooms = group.first->rooms;
  std::vector<PlanOutline> plans = distinct_candidates(group.planner);
  const double work = plans.front().estimate.host_work;
  const double budget = real(trials) * std::clamp(work * share_of_a_run, least_work, most_work);
  const bool runs_whole = fewest_runs * work <= budget;
  const auto trial_of = [&](double most) {
    return PlanTrial(context, group.first->op, group.planner, timer, most);
  };
  const PlanTrial trial = trial_of(runs_whole ? unbounded : budget / samples);
  // In a cold cache every plan misses, so the first steps cannot show that one will thrash it.
  if (plans.front().in_waves)
    std::erase_if(plans, [&](const auto& plan) { return !plan.in_waves && !trial.is_whole(plan); });

  std::optional<std::size_t> best;
  if (is_unbeatable(plans, trial_of(least_work), budget / samples)) {
    best = 0;
  } else if (plans.size() > 1 &&
             (runs_whole || fewest_runs * trial.host_work(plans.front()) <= budget)) {
    best = race(plans, trial, trials, budget);
  }
  PlanOutline& outline = context.outlines[group.planner.key()] = plans[best.value_or(0)];
  outline.was_timed = best.has_value();
}

}  // namespace

void tune_plans(const std::deque<ScheduledOperation>& operations, DmaSelector& dmas,
                const IndexTracker& indices, const TaskTimer& timer) {
  const std::vector<Alike> groups = group_alike(operations, dmas, indices);
  double total_ns = 0;
  for (const Alike& group : groups) total_ns += group.ns;
  for (const Alike& group : groups) {
    const double share = group.ns / total_ns;
    const double trials = real(group.first->context->config.compile.trials) * share;
    const bool is_early = has_early_weights(group.first->op, group.first->context->config);
    if (share >= (is_early ? least_share_with_early_weights : least_share))
      tune(group, static_cast<std::uint64_t>(std::lround(trials)), timer);
  }
}

}  // namespace millrace
