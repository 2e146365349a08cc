#include "sim/compile/compiler.hpp"

#include <utility>

#include "sim/compile/commands.hpp"
#include "sim/compile/pooling.hpp"
#include "sim/compile/tiling.hpp"
#include "sim/workload/check_operation.hpp"

namespace millrace {
namespace {

bool runs_in_place(const Operation& op, const Worker& worker) {
  bool is_resident = worker.holds(op.output);
  op.for_each_read([&](const View& view) { is_resident = is_resident && worker.holds(view); });
  return is_resident && worker.model().cost(work_of(op)).scratch <= worker.room.size;
}

// Fused steps that are not a vector engine's own are a second command.
class InPlace : public Lowering {
 public:
  InPlace(Operation op, const Worker& worker) : op_(std::move(op)), worker_(worker) {}

  bool emit(std::deque<Task>& tasks) override {
    if (!op_) return false;
    worker_.run(*std::exchange(op_, std::nullopt), tasks);
    tasks.back().progress = 1;
    return true;
  }

 private:
  std::optional<Operation> op_;
  Worker worker_;
};

}  // namespace

Compiler::Compiler(const Config& config, const MemoryMap& memories, Workload& workload)
    : workload_(workload),
      placement_(memories),
      context_{config, memories, placement_},
      router_(config, memories),
      residency_(config.pool, memories, placement_) {}

std::optional<Task> Compiler::next() {
  while (tasks_.empty()) {
    if (lowering_) {
      if (lowering_->emit(tasks_)) break;
      lowering_.reset();
      return Task{Task::Role::close};
    }
    if (!operations_.empty()) {
      compile(std::move(operations_.front()));
      operations_.pop_front();
      const double before = std::exchange(progress_, workload_.progress());
      tasks_.front().progress = progress_ - before;
    } else if (!read_statement()) {
      return std::nullopt;
    }
  }
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

bool Compiler::read_statement() {
  std::optional<Statement> statement = workload_.next();
  if (!statement) return false;
  if (auto* op = std::get_if<Operation>(&*statement)) {
    residency_.rewrite(std::move(*op), operations_);
  } else {
    declare(std::get<Declarations>(*statement));
  }
  return true;
}

void Compiler::declare(const Declarations& tensors) {
  placement_.place(tensors);
  for (const auto& tensor : tensors) {
    residency_.declare(tensor);
    if (!tensor->values) continue;
    tasks_.push_back(
        {Task::Role::whole,
         {.kind = OpKind::initialize, .output = View(tensor), .where = tensor->where}});
    tracker_.record(tasks_.back().op);
  }
}

void Compiler::compile(Operation op) {
  if (!op.needs_a_unit()) {
    tasks_.push_back({Task::Role::whole, std::move(op)});
    return;
  }
  if (op.output) check_overlap(op);
  if (op.is_access()) {
    const Unit unit{Unit::Kind::accesses, router_.required_core(op).value_or(0)};
    tasks_.push_back({Task::Role::whole, std::move(op), unit});
  } else if (op.is_compute()) {
    compile_compute(std::move(op));
  } else if (op.is_pooled()) {
    auto lowering = pool_gather(context_, op, router_.required_core(op), tracker_);
    open(std::move(op), std::move(lowering));
  } else {
    Task task{.role = Task::Role::whole, .unit = router_.choose_dma(op)};
    if (op.kind != OpKind::copy) {
      task.indices = tracker_.indices(op, op.inputs[1], op.table().shape()[0]);
    }
    task.op = std::move(op);
    tasks_.push_back(std::move(task));
  }
  if (tasks_.back().op.output) tracker_.record(tasks_.back().op);
}

void Compiler::compile_compute(Operation op) {
  const std::vector<Worker> workers = find_workers(context_, op, router_.required_core(op));
  std::unique_ptr<Lowering> lowering;
  if (runs_in_place(op, workers[0])) {
    lowering = std::make_unique<InPlace>(op, workers[0]);
  } else if (op.kind == OpKind::vector && op.function->form == VectorForm::bags) {
    op.fail("its operands must all be in one L1; to sum rows elsewhere, use 'gather' with 'pool'");
  } else {
    lowering = tile_operation(context_, op, workers);
  }
  open(std::move(op), std::move(lowering));
}

void Compiler::open(Operation op, std::unique_ptr<Lowering> lowering) {
  tasks_.push_back({Task::Role::open, std::move(op)});
  lowering_ = std::move(lowering);
}

}  // namespace millrace
