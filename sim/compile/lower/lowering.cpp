#include "sim/compile/lower/lowering.hpp"

#include "sim/compile/attention/fused_attention.hpp"
#include "sim/compile/chips/exchange.hpp"
#include "sim/compile/dilation/phased_window.hpp"
#include "sim/compile/lower/embedding_bag.hpp"
#include "sim/compile/lower/pipelined_gemm.hpp"
#include "sim/compile/lower/single_tile.hpp"
#include "sim/compile/lower/spread_move.hpp"
#include "sim/compile/lower/tiled_computation.hpp"
#include "sim/compile/shards/sharded_move.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

struct LoweringRule {
  bool (*is_for)(const Action& action);
  // It may return null, which passes the operation on to the next rule.
  std::unique_ptr<Lowering> (*lower)(LoweringJob& job);
};

constexpr auto lowering_rules = std::to_array<LoweringRule>({
    {[](const Action& action) { return action.is_compute(); }, lower_to_single_tile},
    {[](const Action& action) { return action.is(ops::matmul); }, lower_to_pipelined_gemm},
    {[](const Action& action) { return action.has_window(); }, lower_to_phases},
    {[](const Action& action) { return action.is_compute(); }, lower_to_tiles},
    {[](const Action& action) { return action.is(ops::attention); }, lower_attention},
    {[](const Action& action) { return action.is(ops::exchange); }, lower_exchange},
    {has_shards, lower_sharded_move},
    {[](const Action& action) { return action.sums_bags(); }, lower_embedding_bags},
    {[](const Action& action) { return action.moves_data(); }, spread_move},
});

}  // namespace

const Choices& LoweringJob::choices() {
  if (!choices_) choices_ = context.options.of(op);
  return *choices_;
}

const std::vector<Worker>& LoweringJob::workers() {
  if (workers_.empty()) {
    const Choices& chosen = choices();
    workers_ = find_workers(context, op, required_core(), chosen);
  }
  return workers_;
}

Task& LoweringJob::direct_task() {
  if (direct_task_) return *direct_task_;
  Task& task = direct_task_.emplace(Task{.action = op.action()});
  if (op.is_access()) task.unit = {Unit::Kind::accesses, required_core().value_or(0)};
  if (op.moves_data()) task.unit = dmas_.choose(op, context);
  if (op.is(ops::gather) || op.is(ops::scatter))
    task.indices = tracker.indices(op, op.inputs[1], op.table().shape()[0]);
  return task;
}

bool is_tiled_by_plan(LoweringJob& job) {
  for (const LoweringRule& rule : lowering_rules) {
    if (!rule.is_for(job.op)) continue;
    if (rule.lower == lower_to_tiles) return job.op.kind->loops != nullptr;
    if (rule.lower(job)) break;
  }
  return false;
}

std::unique_ptr<Lowering> lower(LoweringJob& job) {
  for (const LoweringRule& rule : lowering_rules) {
    if (!rule.is_for(job.op)) continue;
    if (std::unique_ptr<Lowering> lowering = rule.lower(job)) return lowering;
  }
  return nullptr;
}

}  // namespace millrace
