#include "sim/compile/trials/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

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
// A trial may cost as much as so many requests, which is some tens of milliseconds. On average it
// may cost half of that.
constexpr double work_of_a_trial = 36'000;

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

void tune(const Alike& group, std::uint64_t trials, const TaskTimer& timer) {
  CompileContext& context = *group.first->context;
  context.rooms = group.first->rooms;
  const PlanTrial trial(context, group.first->op, group.planner, timer, work_of_a_trial);
  double budget = real(trials) * work_of_a_trial / 2;
  // Fewer trials would tell less than the estimate does.
  constexpr double fewest = 4;
  if (fewest * trial.host_work(group.planner.plan().outline) > budget) return;
  std::vector<PlanOutline> plans = group.planner.candidates(Effort::thorough);
  // In a cold cache every plan misses, so the first steps cannot show that one will thrash it.
  if (plans.front().in_waves)
    std::erase_if(plans, [&](const auto& plan) { return !plan.in_waves && !trial.is_whole(plan); });
  if (plans.size() == 1) return;

  TrialGuide guide(plans);
  const PlanTrial whole(context, group.first->op, group.planner, timer, unbounded);
  const double half = budget / 2;
  double for_confirming = half;
  std::set<std::size_t> confirmed;
  while (true) {
    std::optional<std::size_t> next = guide.next();
    if (!next && budget > half) next = guide.next_favourite();
    if (next && trials > 0) {
      const double work = trial.host_work(plans[*next]);
      const bool is_affordable = work <= budget;
      guide.record(*next, is_affordable ? trial.time_ns(plans[*next]) : unbounded,
                   trial.is_whole(plans[*next]));
      budget -= is_affordable ? work : 0;
      trials -= is_affordable ? 1 : 0;
      continue;
    }
    // The first steps may mislead, so the winner runs to its end if that can be afforded.
    const std::optional<std::size_t> best = guide.best();
    if (!best || !confirmed.insert(*best).second) break;
    const double work = whole.host_work(plans[*best]);
    if (trial.is_whole(plans[*best]) || work > for_confirming) break;
    for_confirming -= work;
    guide.correct(*best, whole.time_ns(plans[*best]));
  }

  PlanOutline& outline = context.outlines[group.planner.key()] = plans[guide.best().value_or(0)];
  outline.was_timed = guide.best().has_value();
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
