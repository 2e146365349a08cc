#pragma once

#include <functional>

#include "models/dma/descriptor.hpp"
#include "models/kit/stats/counters.hpp"
#include "sim/ir/action.hpp"
#include "sim/ir/ordering.hpp"
#include "sim/ir/origin.hpp"
#include "sim/ir/period.hpp"
#include "sim/ir/workload_info.hpp"
#include "sim/machine/unit.hpp"

namespace millrace {

// What the compiler hands to the runtime. An operation that a unit can run as it is makes one
// `whole` task. Any other makes an `open`, which has all its operands and its order, then its
// parts, then a `close`. The runtime lets several operations be open at a time.
struct Task {
  enum class Role { whole, open, part, close, mark };

  Role role = Role::part;
  Action action;  // Its views are bound.
  Unit unit;
  IndexValues indices;  // A gather or a scatter looks these up.
  Ordering order;
  Origin origin;
  std::uint64_t operation = 0;  // An `open`, its parts and its `close` have the same number.
  double progress = 0;      // This is its share of the workload, or for a part, of its operation.
  bool runs_ahead = false;  // It loads weights, and need not wait for what its operation waits for.

  PeriodMark period;  // A task whose role is `mark` has only this.

  std::string_view op_name() const { return origin.op_name(*action.kind); }
  // What an engine is told for a computation.
  Work work() const {
    Work told = action.work();
    if (auto* const product = std::get_if<MatrixWork>(&told))
      product->is_later_tile = origin.is_later_tile;
    return told;
  }
};

inline Task copy_task(Unit unit, View from, View to) {
  return {.action = copy_action(std::move(from), std::move(to)), .unit = unit};
}

inline Task copy_task(std::size_t core, View from, View to) {
  return copy_task(Unit::dma_of(core), std::move(from), std::move(to));
}

// A compiled workload, as the runtime sees it.
class TaskSource {
 public:
  virtual ~TaskSource() = default;

  virtual std::optional<Task> next() = 0;
  virtual const Labels& labels() const = 0;

  // Call it before the first task, to have the periods of repeating work marked. The runtime admits
  // `window` tasks at a time.
  virtual void mark_periods(std::uint64_t window) = 0;
  // Leaves out so many periods from the mark that next() just gave, as if the stretch were that
  // much shorter. `visit` is shown each operation that begins in them, as a task that is whole.
  virtual void leave_out(std::uint64_t periods, const std::function<void(const Task&)>& visit) = 0;

  // These two are complete once the last task has been taken.
  virtual WorkloadInfo info() const = 0;
  virtual Counters residency() const = 0;
};

}  // namespace millrace
