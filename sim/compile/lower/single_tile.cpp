#include "sim/compile/lower/single_tile.hpp"

#include <utility>

#include "sim/compile/work_limits.hpp"

namespace millrace {
namespace {

bool holds_all(const Worker& worker, const Action& action) {
  bool holds = true;
  for_each_view(action,
                [&](const View& view, bool /*writes*/) { holds = holds && worker.holds(view); });
  return holds;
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

class SingleTile : public Lowering {
 public:
  SingleTile(Action action, Worker worker)
      : action_(std::move(action)), worker_(std::move(worker)) {}

  bool emit(std::deque<Task>& tasks) override {
    if (!action_) return false;
    worker_.run(*std::exchange(action_, std::nullopt), tasks);
    tasks.back().progress = 1;
    return true;
  }

  Mapping mapping() const override {
    return {.engine = worker_.engine_name(), .notes = {"in place"}};
  }

 private:
  std::optional<Action> action_;
  Worker worker_;
};

}  // namespace

std::unique_ptr<Lowering> lower_to_single_tile(LoweringJob& job) {
  const Worker& worker = job.workers()[0];
  check_kept_sums(job.op, worker);
  if (!holds_all(worker, job.op) || checked_cost(job.op, worker).scratch > worker.room.size)
    return nullptr;
  return std::make_unique<SingleTile>(job.op.action(), worker);
}

void run_as_tile_of_group(LoweringJob& job, std::deque<Task>& tasks) {
  const Operation& op = job.op;
  Worker worker = job.workers()[0];
  worker.leave_untiled();
  if (!holds_all(worker, op)) {
    op.fail("in a group, all of its operands must be in one L1, or behind its engine's ports");
  }
  check_kept_sums(op, worker);
  checked_cost(op, worker);
  worker.run(op.action(), tasks);
}

}  // namespace millrace
