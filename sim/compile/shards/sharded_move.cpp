#include "sim/compile/shards/sharded_move.hpp"

#include <fmt/format.h>

#include <set>

#include "sim/compile/lower/spread_move.hpp"
#include "sim/compile/shards/shard_copies.hpp"

namespace millrace {

std::unique_ptr<Lowering> lower_sharded_move(LoweringJob& job) {
  if (!job.op.is(ops::copy)) {
    job.op.fail(fmt::format(
        "a {} on a sharded tensor is not modelled; copy the tensor into one memory first",
        job.op.kind->name));
  }
  std::vector<Action> pieces = copies_between_shards(job.op, job.op);
  const double share = 1 / static_cast<double>(pieces.size());
  Operation piece = job.op;
  std::deque<Task> parts;
  for (Action& action : pieces) {
    static_cast<Action&>(piece) = action;
    add_shard_copy({.action = std::move(action), .unit = job.dma_for(piece), .progress = share},
                   parts);
  }
  return emit_moves(std::move(parts));
}

}  // namespace millrace
