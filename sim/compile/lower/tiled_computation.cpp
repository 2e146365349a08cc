#include "sim/compile/lower/tiled_computation.hpp"

#include "sim/compile/lower/split_reduction.hpp"
#include "sim/compile/lower/tiles.hpp"
#include "sim/compile/work_limits.hpp"

namespace millrace {

std::unique_ptr<Lowering> lower_to_tiles(LoweringJob& job) {
  if (job.op.kind->loops == nullptr) {
    job.op.fail(
        std::string("its operands must all be in one L1") +
        (job.op.is(VectorForm::bags) ? "; to sum rows elsewhere, use 'gather' with 'pool'" : ""));
  }
  LoopNest nest(job.op);
  TilePlan plan = plan_tiles(job.context, nest, job.workers(), job.choices());
  check_duration(job.op, plan.total_ns);
  if (auto split = split_reduction(job.context, nest, job.workers(), job.choices(), plan.total_ns))
    return split;
  return emit_tiles(job.context, std::move(nest), std::move(plan));
}

}  // namespace millrace
