#include "sim/compile/lower/tiled_computation.hpp"

#include "sim/compile/lower/tiles.hpp"
#include "sim/compile/work_limits.hpp"

namespace millrace {
namespace {

class SplitReduction : public Lowering {
 public:
  SplitReduction(std::unique_ptr<Lowering> parts, std::unique_ptr<Lowering> sum)
      : parts_(std::move(parts)), sum_(std::move(sum)) {}

  bool emit(std::deque<Task>& tasks) override {
    if (parts_->emit(tasks)) return true;
    const std::size_t before = tasks.size();
    if (!sum_->emit(tasks)) return false;
    for (Task& task : tasks | std::views::drop(before)) task.progress = 0;
    return true;
  }

  Mapping mapping() const override { return parts_->mapping(); }
  std::optional<PeriodMark> next_mark() override { return parts_->next_mark(); }
  void leave_out(std::uint64_t periods) override { parts_->leave_out(periods); }

 private:
  std::unique_ptr<Lowering> parts_, sum_;
};

}  // namespace

std::unique_ptr<Lowering> lower_plan(CompileContext& context, const Planner& planner,
                                     TilePlan plan) {
  if (!plan.partition.sum) return emit_tiles(context, std::move(plan));
  TilePlan of_sum = planner.of_sum(plan.partition).plan();
  std::unique_ptr<Lowering> parts = emit_tiles(context, std::move(plan));
  return std::make_unique<SplitReduction>(std::move(parts), emit_tiles(context, std::move(of_sum)));
}

std::unique_ptr<Lowering> lower_to_tiles(LoweringJob& job) {
  if (job.op.kind->loops == nullptr) {
    job.op.fail(
        std::string("its operands must all be in one L1") +
        (job.op.is(VectorForm::bags) ? "; to sum rows elsewhere, use 'gather' with 'pool'" : ""));
  }
  const Planner planner(job.context, job.op, job.workers(), job.choices());
  TilePlan plan = planner.plan();
  check_duration(job.op, plan.outline.estimate.ns);
  return lower_plan(job.context, planner, std::move(plan));
}

}  // namespace millrace
