#pragma once

#include <exception>

#include "sim/compile/repeats/operation_digests.hpp"
#include "sim/compile/repeats/stretch_finder.hpp"

namespace millrace {

// Hands on the scheduler's operations. Once it marks periods, it reads ahead to see them repeat.
class Lookahead {
 public:
  explicit Lookahead(Scheduler& scheduler) : scheduler_(scheduler) {}

  // The runtime admits `window` tasks at a time.
  void mark_periods(std::uint64_t window) { window_ = window; }
  bool marks_periods() const { return window_ != 0; }

  // Reads ahead as far as it ever does, before the first call of next().
  const std::deque<ScheduledOperation>& first_operations();

  // Returns the next mark that comes before the next operation. Call it until there is none.
  std::optional<PeriodMark> next_mark();
  // Returns how many operations so many periods from the last mark on have. Take those with next().
  std::uint64_t leave_out(std::uint64_t periods) { return finder_.leave_out(periods); }
  std::optional<ScheduledOperation> next();

  // The form of the operation that next() gave last.
  std::uint64_t last_form() const { return last_form_; }
  // Whether the operations to come may run beside the one that next() gave last, on other units.
  bool has_neighbours(const ScheduledOperation& scheduled) const;

 private:
  class Followers;

  void read_ahead();
  bool is_serial(std::size_t length) const;
  bool stretch_has_neighbours(std::size_t length);
  bool any_runs_beside(Followers followers, std::size_t first) const;

  Scheduler& scheduler_;
  std::uint64_t window_ = 0;
  std::deque<ScheduledOperation> ahead_;
  // The last of these belong to `ahead_`.
  std::vector<std::uint64_t> digests_, forms_;
  std::uint64_t last_form_ = 0;
  std::uint64_t position_ = 0;
  bool is_exhausted_ = false;
  std::exception_ptr failure_;  // It is thrown in its turn, after the operations before it.
  OperationDigests digester_;
  StretchFinder finder_;
  // The stretch that ends at this position was looked at last, with this answer.
  std::pair<std::uint64_t, bool> last_neighbours_;
};

}  // namespace millrace
