#pragma once

#include "sim/compile/tiling/planner.hpp"
#include "sim/ir/task_timer.hpp"

namespace millrace {

// Times the plans of one operation on the simulator.
class PlanTrial {
 public:
  // A trial that would cost more host work than `most_work` runs only the first steps. Those are
  // whole periods, so they may still cost more.
  PlanTrial(CompileContext& context, const Operation& op, const Planner& planner,
            const TaskTimer& timer, double most_work)
      : context_(context), op_(op), planner_(planner), timer_(timer), most_work_(most_work) {}

  // What timing the plan costs, as Estimate::host_work counts.
  double host_work(const PlanOutline& plan) const;
  // Whether a trial runs all of the plan's steps, and not only the first.
  bool is_whole(const PlanOutline& plan) const { return !sample_of(plan); }
  // The time is infinite if the plan cannot run.
  double time_ns(const PlanOutline& plan) const;

 private:
  // The pace is taken between a start in which the buffers fill and an end that keeps memory busy.
  // These count a core's steps up to the end of each of the three.
  struct Sample {
    double start, paced, all;
  };

  // Returns nothing for a plan that is to run to its end.
  std::optional<Sample> sample_of(const PlanOutline& plan) const;

  std::vector<Time> ends_of(const PlanOutline& plan, const std::vector<double>& shares) const;

  CompileContext& context_;
  const Operation& op_;
  const Planner& planner_;
  const TaskTimer& timer_;
  double most_work_;
};

}  // namespace millrace
