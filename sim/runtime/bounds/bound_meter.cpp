#include "sim/runtime/bounds/bound_meter.hpp"

namespace millrace {

void BoundMeter::count(const Task& task, std::size_t row, OperationLog& log) {
  constexpr std::size_t rows_kept = 4096;
  if (task.action.is(ops::begin)) groups_.insert(task.operation);
  if (task.role == Task::Role::close) groups_.erase(task.operation);
  if (!task.action.needs_a_unit()) return;
  if (task.role == Task::Role::part && !groups_.contains(task.operation)) return;

  if (row % rows_kept >= rows_.size()) rows_.resize(row % rows_kept + 1);
  RowLoads& own = rows_[row % rows_kept];
  const bool begins_row = own.row != row;
  if (begins_row) own = {row};
  if (task.action.is_compute() || task.action.is_kernel()) {
    const LeastArithmetic::Loads loads = arithmetic_.of(task);
    own.arithmetic.add(loads);
    of_engines_.add(loads);
  }
  traffic_.count(task, begins_row, own.traffic);
  LowerBound& bound = log[row].lower_bound;
  bound.raise_to(own.arithmetic.bound());
  bound.raise_to(traffic_.bound_of_row(own.traffic));
  longest_row_.raise_to(bound);
}

LowerBound BoundMeter::of_run() const {
  LowerBound bound = of_engines_.bound();
  bound.raise_to(traffic_.bound_of_run());
  bound.raise_to(longest_row_);
  return bound;
}

}  // namespace millrace
