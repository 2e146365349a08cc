#include "sim/compile/trials/plan_trial.hpp"

#include <algorithm>
#include <cmath>

#include "sim/compile/lower/tiled_computation.hpp"
#include "sim/compile/shards/shard_copies.hpp"

namespace millrace {
namespace {

constexpr double untimed = std::numeric_limits<double>::infinity();

// Makes the parts of a lowering, up to each of these shares of its work in turn. Each stretch is an
// operation of its own, which has its row in the result but waits for nothing.
std::deque<Task> tasks_up_to(const std::vector<double>& shares, Lowering& lowering,
                             const Operation& op, const CompileContext& context) {
  std::deque<Task> tasks;
  std::uint64_t number = 0;
  double progress = 0;
  for (const double share : shares) {
    tasks.push_back(
        {.role = Task::Role::open, .action = {.kind = &ops::begin}, .operation = ++number});
    for (std::deque<Task> parts; progress < share * (1 - 1e-9) && lowering.emit(parts);
         parts.clear()) {
      split_sharded_copies(op, context, parts);
      context.networks->assign(parts);
      for (Task& part : parts) {
        progress += part.progress;
        part.operation = number;
        tasks.push_back(std::move(part));
      }
    }
    tasks.push_back({.role = Task::Role::close, .operation = number});
  }
  return tasks;
}

}  // namespace

std::optional<PlanTrial::Sample> PlanTrial::sample_of(const PlanOutline& plan) const {
  constexpr double edge = 2;
  // Fewer steps on each core would not show their pace.
  constexpr double fewest_paced = 4;
  const Estimate& estimate = plan.estimate;
  const double affordable =
      std::min(estimate.steps, std::floor(estimate.steps * most_work_ / estimate.host_work));
  const auto in_periods = [&](double steps) {
    return std::ceil(steps / estimate.period) * estimate.period;
  };
  const double start = in_periods(std::max(edge, std::floor(affordable / 4)));
  const double paced = start + in_periods(std::max(fewest_paced, affordable - start - edge));
  // Running all is worth twice the cost, since it leaves nothing to extrapolate.
  if (2 * (paced + edge) >= estimate.mean_steps) return std::nullopt;
  return Sample{start, paced, paced + edge};
}

double PlanTrial::host_work(const PlanOutline& plan) const {
  const double building = 1000 + 50 * real(context_.config.cores.size());
  const std::optional<Sample> sample = sample_of(plan);
  const double share = sample ? sample->all / plan.estimate.mean_steps : 1;
  return building + plan.estimate.host_work * share;
}

std::vector<Time> PlanTrial::ends_of(const PlanOutline& plan,
                                     const std::vector<double>& shares) const {
  const auto make = [&] {
    const std::unique_ptr<Lowering> lowering =
        lower_plan(context_, planner_, planner_.fill_in(plan).value());
    return tasks_up_to(shares, *lowering, op_, context_);
  };
  return timer_(make, context_.labels);
}

double PlanTrial::time_ns(const PlanOutline& plan) const {
  const std::optional<Sample> sample = sample_of(plan);
  if (!sample) {
    const std::vector<Time> ends = ends_of(plan, {untimed});
    return ends.empty() ? untimed : to_ns(ends[0]);
  }
  const Estimate& estimate = plan.estimate;
  const double step = 1 / estimate.mean_steps;
  const std::vector<Time> ends =
      ends_of(plan, {sample->start * step, sample->paced * step, sample->all * step});
  if (ends.empty() || ends[1] <= ends[0]) return untimed;
  const double step_ns = to_ns(ends[1] - ends[0]) / (sample->paced - sample->start);
  return std::max(estimate.least_ns,
                  to_ns(ends[1]) + step_ns * (estimate.steps - sample->paced) + estimate.tail_ns);
}

}  // namespace millrace
