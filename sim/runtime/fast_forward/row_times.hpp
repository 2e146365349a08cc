#pragma once

#include "sim/runtime/fast_forward/demand.hpp"
#include "sim/runtime/operation_log.hpp"

namespace millrace {

// When something ran, on the run's clock, which also counts the time that was left out.
struct TimeSpan {
  Time start = Time::max();
  Time end;

  void cover(TimeSpan other) { *this = {std::min(start, other.start), std::max(end, other.end)}; }
};

// What one operation of a stretch did, for the operations that repeat it.
struct OperationRecord {
  std::size_t row = 0;
  bool has_a_row = true;
  RowWork work;
  TimeSpan span;
};
using OperationRecords = std::vector<std::shared_ptr<OperationRecord>>;

// The log's rows keep the kernel's time while a run lasts, and lack the work that is left out. This
// gathers what they need to stand for the whole run.
class RowTimes {
 public:
  void cover(std::size_t row, TimeSpan span);
  // So much of the row's time was left out, and it went to these causes.
  void add_waits(std::size_t row, const TimeByCause& waits);
  // If none of the row's tasks is simulated, its time goes to the causes that `model`'s does.
  void note_model(std::size_t row, std::size_t model);

  // `fallback` has the causes for a row about which nothing else is known.
  void apply(std::deque<OperationResult>& rows, const TimeByCause& fallback) const;

 private:
  struct Row {
    TimeSpan span;
    std::optional<std::size_t> model;
  };

  Row& at(std::size_t row);

  std::deque<Row> rows_;
  std::unordered_map<std::size_t, BriefPath> left_out_;
};

}  // namespace millrace
