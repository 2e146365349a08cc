#include "sim/runtime/fast_forward/row_times.hpp"

namespace millrace {

RowTimes::Row& RowTimes::at(std::size_t row) {
  if (row >= rows_.size()) rows_.resize(row + 1);
  return rows_[row];
}

void RowTimes::cover(std::size_t row, TimeSpan span) {
  at(row).span.cover(span);
}

void RowTimes::add_waits(std::size_t row, const TimeByCause& waits) {
  TimeByCause all = left_out_[row].waits();
  all.add(waits);
  left_out_[row] = BriefPath(all);
}

void RowTimes::note_model(std::size_t row, std::size_t model) {
  if (model < row) at(row).model = model;
}

void RowTimes::apply(std::deque<OperationResult>& rows, const TimeByCause& fallback) const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    OperationResult& row = rows[i];
    const auto& [span, model] = rows_[i];
    const Time simulated = row.duration();
    row.start = std::min(span.start, span.end);
    row.end = span.end;
    if (row.duration() == simulated) continue;

    TimeByCause known = row.path.waits();
    if (const auto more = left_out_.find(i); more != left_out_.end())
      known.add(more->second.waits());
    // A row's model comes before it, and so is complete by now.
    if (known.total() == 0 && model) known = rows[*model].path.waits();
    TimeByCause waits;
    waits.add_like(known.total() > 0 ? known : fallback, row.duration().real());
    row.path = BriefPath(waits);
  }
}

}  // namespace millrace
