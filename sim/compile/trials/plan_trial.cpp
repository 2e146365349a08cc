#include "sim/compile/trials/plan_trial.hpp"

#include <algorithm>
#include <cmath>

#include "sim/compile/lower/tiled_computation.hpp"
#include "sim/compile/shards/shard_copies.hpp"

namespace millrace {
namespace {

constexpr double untimed = std::numeric_limits<double>::infinity();
// Fewer steps on each core would not show their pace.
constexpr double fewest_steps = 8;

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

double PlanTrial::steps_to_run(const PlanOutline& plan) const {
  const Estimate& estimate = plan.estimate;
  const double affordable = std::floor(estimate.steps * most_work_ / estimate.host_work);
  const double steps = std::max(affordable, fewest_steps);
  // Running all is worth twice the cost, since it leaves nothing to extrapolate.
  return 2 * steps >= estimate.steps ? estimate.steps : steps;
}

double PlanTrial::host_work(const PlanOutline& plan) const {
  const double building = 1000 + 50 * real(context_.config.cores.size());
  const double share = steps_to_run(plan) / plan.estimate.steps;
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
  const double steps = steps_to_run(plan);
  const double all = plan.estimate.steps;
  if (steps == all) {
    const std::vector<Time> ends = ends_of(plan, {untimed});
    return ends.empty() ? untimed : to_ns(ends[0]);
  }
  // The pace is taken between a start in which the buffers fill and an end that keeps memory busy.
  const std::vector shares{std::floor(steps / 4) / all, (steps - 2) / all, steps / all};
  const std::vector<Time> ends = ends_of(plan, shares);

  if (ends.empty() || ends[1] <= ends[0]) return untimed;
  const double whole_ns = to_ns(ends[1] - ends[0]) / (shares[1] - shares[0]);
  return std::max(plan.estimate.least_ns,
                  to_ns(ends[1]) + whole_ns * (1 - shares[1]) + plan.estimate.tail_ns);
}

}  // namespace millrace
