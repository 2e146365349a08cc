#include "sim/compile/compiler.hpp"

#include <utility>

#include "sim/compile/lower/single_tile.hpp"
#include "sim/compile/memory/fit_advice.hpp"
#include "sim/compile/passes/pass.hpp"
#include "sim/compile/work_limits.hpp"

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
  task->runs_ahead = config_.compile.weights_run_ahead && task->role == Task::Role::part &&
                     task->action.is(ops::copy) && task->action.inputs[0].holds_weights();
  if (task->runs_ahead) scheduler_.hold_back(task->order);
  return task;
}

std::optional<Mapping> Compiler::mapping() const {
  return open_ && open_->lowering ? std::optional(open_->lowering->mapping()) : std::nullopt;
}

bool Compiler::plan_only() {
  constexpr std::uint64_t most_streamed = 1'000'000;
  for (std::uint64_t count = 0; std::optional<Operation> op = scheduler_.next(); ++count) {
    compile(std::move(*op));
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
  std::optional<Operation> op = scheduler_.next();
  if (!op) {
    if (!was_compiled_) scheduler_.options().check_all_used();
    return false;
  }
  const bool is_whole = !open_ && !op->is(ops::begin) && !op->is(ops::initialize);
  compile(std::move(*op));
  if (is_whole) {
    const double before = std::exchange(progress_, scheduler_.progress());
    tasks_.front().progress = progress_ - before;
  }
  return true;
}

void Compiler::emit_parts() {
  if (!open_->lowering->emit(tasks_)) return close();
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
  if (!op.needs_a_unit()) {
    tracker_.record(op);
    tasks_.push_back({open_ ? Task::Role::part : Task::Role::whole, op.action()});
    return stand_for(tasks_.back(), std::move(op));
  }
  count_macs(op, macs_);
  if (open_) return compile_part_of_group(std::move(op));
  if (op.output) check_overlap(op);
  LoweringJob job(op, scheduler_.context(), dmas_, tracker_);
  std::unique_ptr<Lowering> lowering = lower(job);
  if (!lowering) tasks_.push_back(std::move(job.direct_task()));
  tracker_.record(op);
  if (lowering) return open(std::move(op), std::move(lowering));
  tasks_.back().role = Task::Role::whole;
  stand_for(tasks_.back(), std::move(op));
}

// A part of a trace's own group runs as it is written.
void Compiler::compile_part_of_group(Operation op) {
  op.origin.iteration = open_->iteration;
  tracker_.record(op);
  LoweringJob job(op, scheduler_.context(), dmas_, tracker_);
  if (op.is_compute()) {
    run_as_tile_of_group(job, tasks_);
  } else {
    tasks_.push_back(std::move(job.direct_task()));
  }
  stand_for(tasks_.front(), std::move(op));
}

void Compiler::open(Operation op, std::unique_ptr<Lowering> lowering) {
  ++opened_;
  open_ = {std::move(lowering), op.origin.iteration, std::exchange(op.origin.is_later_tile, false)};
  tasks_.push_back({Task::Role::open, op.action()});
  stand_for(tasks_.back(), std::move(op));
}

void Compiler::close() {
  open_.reset();
  tasks_.push_back({Task::Role::close});
}

}  // namespace millrace
