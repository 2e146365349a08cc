#include "sim/compile/compiler.hpp"

#include <algorithm>
#include <utility>

#include "sim/compile/commands.hpp"
#include "sim/compile/fit_advice.hpp"
#include "sim/compile/pooling.hpp"
#include "sim/compile/split_reduction.hpp"
#include "sim/compile/spread_move.hpp"
#include "sim/compile/staged_matmul.hpp"
#include "sim/compile/tiling.hpp"
#include "sim/compile/work_limits.hpp"
#include "sim/ir/check_operation.hpp"
#include "sim/ir/held_operations.hpp"

namespace millrace {
namespace {

bool holds_all(const Worker& worker, const Operation& op) {
  bool is_resident = worker.holds(op.output);
  op.for_each_read([&](const View& view) { is_resident = is_resident && worker.holds(view); });
  return is_resident;
}

// Its names and its place in the order belong to the whole operation.
Operation without_order(Operation op) {
  op.part_of.clear();
  op.stream.clear();
  op.after.clear();
  op.within.clear();
  op.reported_as = {};
  op.continues_last = false;
  return op;
}

void check_kept_sums(const Operation& op, const Worker& worker) {
  if (op.keeps_sums &&
      (!op.then.empty() || !holds_all(worker, op) ||
       size_of(DataType::i32, op.output.elements()) > worker.model().room_for_sums())) {
    op.fail(
        "'keep_sums' needs operands in one L1, no 'then', and an accumulator with room for the "
        "sums");
  }
}

// Fused steps that are not a vector engine's own are a second command.
class InPlace : public Lowering {
 public:
  InPlace(Operation op, const Worker& worker) : op_(std::move(op)), worker_(worker) {}

  bool emit(std::deque<Task>& tasks) override {
    if (!op_) return false;
    op_->name.clear();
    worker_.run(*std::exchange(op_, std::nullopt), tasks);
    tasks.back().progress = 1;
    return true;
  }

  Mapping mapping() const override {
    return {.engine = worker_.engine_name(), .notes = {"in place"}};
  }

 private:
  std::optional<Operation> op_;
  Worker worker_;
};

}  // namespace

Compiler::Compiler(const Config& config, const MemoryMap& memories, Workload& workload)
    : workload_(workload),
      iterations_(workload.info().iterations),
      placement_(memories),
      context_(config, memories, placement_),
      book_(config),
      router_(config, memories),
      residency_(config.pool, memories, placement_) {}

std::optional<Task> Compiler::next() {
  try {
    return next_task();
  } catch (const NoRoom& failure) {
    fail_with_advice(failure, context_.config, workload_);
  }
}

bool Compiler::plan_only() {
  constexpr std::uint64_t most_streamed = 1'000'000;
  // Later iterations use the buffers of the first two again.
  iterations_ = std::min(iterations_, 2 * context_.config.compile.instances);
  for (std::uint64_t count = 0; read_statement(); ++count) {
    for (; !operations_.empty(); operations_.pop_front()) compile(std::move(operations_.front()));
    lowering_.reset();
    tasks_.clear();
    if (!schedule_ && count == most_streamed) return false;
  }
  return true;
}

std::optional<Task> Compiler::next_task() {
  while (tasks_.empty()) {
    if (lowering_) {
      if (!lowering_->emit(tasks_)) {
        lowering_.reset();
        return Task{Task::Role::close};
      }
    } else if (!operations_.empty()) {
      compile(std::move(operations_.front()));
      operations_.pop_front();
      if (group_ || tasks_.front().role == Task::Role::close) continue;
      const double before =
          std::exchange(progress_, schedule_ ? schedule_->progress() : workload_.progress());
      tasks_.front().progress = progress_ - before;
    } else if (!read_statement()) {
      if (group_) group_->fail("it has no 'end'");
      if (!has_groups_) book_.check_all_used();
      return std::nullopt;
    }
  }
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  task.may_run_ahead = context_.config.compile.weights_run_ahead;
  if (schedule_ && task.runs_ahead()) schedule_->hold_back(task.op);
  return task;
}

std::optional<Mapping> Compiler::mapping() const {
  return lowering_ ? std::optional(lowering_->mapping()) : std::nullopt;
}

bool Compiler::read_statement() {
  if (schedule_) {
    std::deque<Operation> next;
    if (!schedule_->next(next)) return false;
    for (Operation& op : next) residency_.rewrite(std::move(op), operations_);
    return true;
  }
  std::optional<Statement> statement = workload_.next();
  if (!statement) return false;
  const auto* const tensors = std::get_if<Declarations>(&*statement);
  if (iterations_ > 1 || (tensors != nullptr && std::ranges::any_of(*tensors, [](const auto& each) {
                            return is_automatic(*each) || each->is_short_lived;
                          }))) {
    plan_the_rest(std::move(*statement));
  } else if (tensors != nullptr) {
    placement_.place(*tensors);
    announce(*tensors);
  } else {
    residency_.rewrite(std::get<Operation>(std::move(*statement)), operations_);
  }
  return true;
}

void Compiler::plan_the_rest(Statement first) {
  if (group_) group_->fail(R"(a trace with groups cannot have tensors "in": "auto")");
  Program program;
  for (std::optional<Statement> statement = std::move(first); statement;
       statement = workload_.next()) {
    if (auto* op = std::get_if<Operation>(&*statement)) {
      check_room_for(*op, program.ops.size());
      program.ops.push_back(std::move(*op));
    } else {
      std::ranges::move(std::get<Declarations>(*statement), std::back_inserter(program.tensors));
    }
  }
  schedule_ = std::make_unique<Schedule>(
      std::move(program), iterations_,
      Schedule::Tools{context_.config, context_.memories, placement_, book_});
  progress_ = 0;
  announce(schedule_->lasting());
}

// For tensors that have been placed.
void Compiler::announce(const Declarations& tensors) {
  for (const auto& tensor : tensors) {
    residency_.declare(tensor);
    if (!tensor->values) continue;
    if (group_) group_->fail("a tensor with 'values' must be declared outside of a group");
    tasks_.push_back(
        {Task::Role::whole,
         {.kind = OpKind::initialize, .output = View(tensor), .where = tensor->where}});
    tracker_.record(tasks_.back().op);
  }
}

void Compiler::compile(Operation op) {
  if (op.kind == OpKind::begin || op.kind == OpKind::end) return compile_group_edge(std::move(op));
  count_macs(op, macs_);
  if (group_) return compile_part(std::move(op));
  if (op.needs_a_unit() && op.output) check_overlap(op);
  if (op.is_compute()) {
    lowering_ = lower_compute(without_order(op));
  } else if (op.is_pooled()) {
    lowering_ = pool_gather(context(), op, router_.required_core(op), book_.of(op), tracker_);
  }
  Task task = lowering_ ? Task{.op = std::move(op)} : direct_task(std::move(op));
  if (!lowering_) lowering_ = spread_move(context(), task);
  task.role = lowering_ ? Task::Role::open : Task::Role::whole;
  if (task.op.output && task.op.kind != OpKind::written) tracker_.record(task.op);
  tasks_.push_back(std::move(task));
}

void Compiler::compile_group_edge(Operation op) {
  if (group_.has_value() == (op.kind == OpKind::begin)) {
    op.fail(group_ ? "groups do not nest; 'end' the one before" : "no group has begun");
  }
  if (group_) {
    group_.reset();
    tasks_.push_back({Task::Role::close});
  } else {
    group_ = op;
    has_groups_ = true;
    tasks_.push_back({Task::Role::open, std::move(op)});
  }
}

// It runs as it is written.
void Compiler::compile_part(Operation op) {
  if (op.is_pooled() || (!op.needs_a_unit() && op.kind != OpKind::pause)) {
    op.fail("a group holds only copies, plain gathers and scatters, accesses, pauses and tiles");
  }
  op.part_of.clear();
  op.iteration = group_->iteration;
  if (op.output) tracker_.record(op);
  if (!op.is_compute()) {
    tasks_.push_back(direct_task(std::move(op)));
    return;
  }
  Worker worker = find_workers(context(), op, router_.required_core(op), book_.of(op))[0];
  worker.leave_untiled();
  if (!holds_all(worker, op)) {
    op.fail("in a group, all of its operands must be in one L1, or behind its engine's ports");
  }
  check_kept_sums(op, worker);
  checked_cost(op, worker);
  worker.run(std::move(op), tasks_);
}

Task Compiler::direct_task(Operation op) {
  Task task;
  if (op.is_access()) {
    task.unit = {Unit::Kind::accesses, router_.required_core(op).value_or(0)};
  } else if (op.moves_data()) {
    task.unit = router_.choose_dma(op, context());
    if (op.kind != OpKind::copy)
      task.indices = tracker_.indices(op, op.inputs[1], op.table().shape()[0]);
  }
  task.op = std::move(op);
  return task;
}

std::unique_ptr<Lowering> Compiler::lower_compute(const Operation& op) {
  const Choices choices = book_.of(op);
  const std::vector<Worker> workers =
      find_workers(context(), op, router_.required_core(op), choices);
  check_kept_sums(op, workers[0]);
  if (holds_all(workers[0], op) && checked_cost(op, workers[0]).scratch <= workers[0].room.size) {
    return std::make_unique<InPlace>(op, workers[0]);
  }
  if (op.kind == OpKind::vector && op.function->form == VectorForm::bags) {
    op.fail("its operands must all be in one L1; to sum rows elsewhere, use 'gather' with 'pool'");
  }
  LoopNest nest(op);
  if (op.kind == OpKind::matmul && choices.loader.schedule != LoaderSchedule::automatic) {
    return stage_matmul(context(), std::move(nest), workers, choices);
  }
  TilePlan plan = plan_tiles(context(), nest, workers, choices);
  check_duration(op, plan.total_ns);
  if (auto split = split_reduction(context(), nest, workers, choices, plan.total_ns)) return split;
  return tile_operation(context(), std::move(nest), std::move(plan));
}

}  // namespace millrace
