#include "sim/compile/compiler.hpp"

#include <utility>

#include "sim/compile/lower/single_tile.hpp"
#include "sim/compile/memory/fit_advice.hpp"
#include "sim/compile/passes/pass.hpp"
#include "sim/compile/shards/shard_copies.hpp"
#include "sim/compile/trials/tuning.hpp"
#include "sim/compile/work_limits.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

// The task takes over the operation's place in the order and in the result.
void stand_for(Task& task, Operation op) {
  task.order = std::move(op.order);
  task.origin = std::move(op.origin);
}

}  // namespace

Compiler::Compiler(const Config& config, const Topology& topology, Workload& workload,
                   std::uint64_t iterations)
    : config_(config),
      workload_(workload),
      scheduler_(config, topology, workload, iterations),
      dmas_(config, topology),
      was_compiled_(stages_done(workload) > 0) {}

void Compiler::time_plans(const TaskTimer& timer) {
  if (config_.compile.trials > 1) tune_plans(lookahead_.first_operations(), dmas_, tracker_, timer);
}

std::optional<Task> Compiler::next() {
  try {
    while (tasks_.empty()) {
      if (!make_more_tasks()) return std::nullopt;
    }
  } catch (const NoRoom& failure) {
    fail_with_advice(failure, config_, workload_);
  }
  std::optional<Task> task = std::move(tasks_.front());
  tasks_.pop_front();
  task->operation = opened_;
  // The parts of a copy are all that it does, so they have nothing to run ahead of.
  task->runs_ahead = config_.compile.weights_run_ahead && task->role == Task::Role::part &&
                     open_->op.op_name() != ops::copy.name && task->action.is(ops::copy) &&
                     task->action.inputs[0].holds_weights();
  if (task->runs_ahead && fence_) task->order.after.push_back(*fence_);
  return task;
}

std::optional<Mapping> Compiler::mapping() const {
  return open_ && open_->lowering ? std::optional(open_->lowering->mapping()) : std::nullopt;
}

bool Compiler::plan_only() {
  constexpr std::uint64_t most_streamed = 1'000'000;
  for (std::uint64_t count = 0; std::optional<ScheduledOperation> scheduled = scheduler_.next();
       ++count) {
    enter(*scheduled);
    compile(std::move(scheduled->op));
    if (open_ && open_->lowering) close();
    tasks_.clear();
    if (scheduler_.is_streaming() && count == most_streamed) return false;
  }
  return true;
}

bool Compiler::make_more_tasks() {
  if (open_ && open_->lowering) {
    emit_parts();
    return true;
  }
  if (const std::optional<PeriodMark> mark = lookahead_.next_mark()) {
    add_mark(*mark);
    return true;
  }
  std::optional<ScheduledOperation> scheduled = lookahead_.next();
  if (!scheduled) {
    // An entry of `compile.ops` may be meant for another tenant.
    if (!was_compiled_ && !config_.allotment) scheduler_.options().check_all_used();
    return false;
  }
  const Operation& op = scheduled->op;
  const bool is_whole = !open_ && !op.is(ops::begin) && !op.is(ops::initialize);
  const bool has_neighbours = lookahead_.marks_periods() && !open_ &&
                              (op.is_compute() || op.is_kernel()) &&
                              lookahead_.has_neighbours(*scheduled);
  enter(*scheduled);
  compile(std::move(scheduled->op));
  if (open_) open_->has_neighbours = has_neighbours;
  if (is_whole)
    tasks_.front().progress = scheduled->progress - std::exchange(progress_, scheduled->progress);
  return true;
}

void Compiler::enter(ScheduledOperation& scheduled) {
  context_ = scheduled.context;
  context_->rooms = scheduled.rooms;
  fence_ = scheduled.fence;
}

void Compiler::leave_out(std::uint64_t periods, const std::function<void(const Task&)>& visit) {
  if (open_) return open_->lowering->leave_out(periods);
  for (std::uint64_t count = lookahead_.leave_out(periods); count > 0; --count) {
    ScheduledOperation scheduled = *lookahead_.next();
    Operation& op = scheduled.op;
    // It is still checked, and its writes still change the values of indices.
    if (op.needs_a_unit()) check_overlap(op);
    if (op.is(ops::gather) || op.is(ops::scatter))
      tracker_.indices(op, op.inputs[1], op.table().shape()[0]);
    count_macs(op, macs_);
    tracker_.record(op);
    progress_ = scheduled.progress;
    Task task{Task::Role::whole, op.action()};
    stand_for(task, std::move(op));
    visit(task);
  }
}

void Compiler::emit_parts() {
  // The tiles of one instance would run beside the operations of the others.
  if (lookahead_.marks_periods() && context_->cores == config_.cores.size()) {
    if (std::optional<PeriodMark> mark = open_->lowering->next_mark()) {
      mark->has_neighbours = open_->has_neighbours;
      if (mark->pattern != 0)
        mark->pattern = (Digest() << mark->pattern << lookahead_.last_form()).value();
      return add_mark(*mark);
    }
  }
  if (!open_->lowering->emit(tasks_)) return close();
  split_sharded_copies(open_->op, *context_, tasks_);
  if (!open_->op.moves_data()) context_->networks->assign(tasks_);
  for (Task& task : tasks_) {
    if (task.action.is_product() && std::exchange(open_->has_had_a_product, true))
      task.origin.is_later_tile = true;
  }
}

void Compiler::compile(Operation op) {
  if (op.is(ops::end)) return close();
  if (op.is(ops::begin)) {
    was_compiled_ = true;
    return open(std::move(op), nullptr);
  }
  if (op.is(OpKind::Category::between_chips))
    op.fail(
        "the trace says that it is compiled past the stage that lowers this; remove 'compiled'");
  if (op.is(ops::exchange)) messages_.append(op, workload_.labels);
  if (!op.needs_a_unit()) {
    tracker_.record(op);
    tasks_.push_back({open_ ? Task::Role::part : Task::Role::whole, op.action()});
    return stand_for(tasks_.back(), std::move(op));
  }
  count_macs(op, macs_);
  if (open_) return compile_part_of_group(std::move(op));
  if (op.output) check_overlap(op);
  LoweringJob job(op, *context_, dmas_, tracker_);
  std::unique_ptr<Lowering> lowering = lower(job);
  if (!lowering) tasks_.push_back(std::move(job.direct_task()));
  tracker_.record(op);
  if (lowering) return open(std::move(op), std::move(lowering));
  tasks_.back().role = Task::Role::whole;
  stand_for(tasks_.back(), std::move(op));
}

// A part of a trace's own group runs as it is written.
void Compiler::compile_part_of_group(Operation op) {
  if (has_shards(op)) op.fail("a part of a group cannot use a sharded tensor");
  op.origin.iteration = open_->op.origin.iteration;
  tracker_.record(op);
  LoweringJob job(op, *context_, dmas_, tracker_);
  if (op.is_compute()) {
    run_as_tile_of_group(job, tasks_);
  } else {
    tasks_.push_back(std::move(job.direct_task()));
  }
  stand_for(tasks_.front(), std::move(op));
}

void Compiler::open(Operation op, std::unique_ptr<Lowering> lowering) {
  ++opened_;
  open_ = {op, std::move(lowering), std::exchange(op.origin.is_later_tile, false)};

  tasks_.push_back({Task::Role::open, op.action()});
  stand_for(tasks_.back(), std::move(op));
}

void Compiler::close() {
  open_.reset();
  tasks_.push_back({Task::Role::close});
}

}  // namespace millrace
