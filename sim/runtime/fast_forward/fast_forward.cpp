#include "sim/runtime/fast_forward/fast_forward.hpp"

#include <cmath>

#include "models/kit/event/timed_event.hpp"
#include "sim/io/errors.hpp"
#include "sim/ir/limits.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

struct FastForward::Stretch {
  explicit Stretch(const Soc& soc) : observer(soc.config(), soc.memory_map()) {}

  // These follow the admission of tasks.
  PeriodMark mark;
  std::uint64_t periods = 0;
  std::uint64_t first_age = 0;              // This belongs to the first mark.
  std::uint64_t age = 0, previous_age = 0;  // These belong to the last two marks.
  Time reached_at;                          // The last mark was reached at this time of the run.
  OperationRecords operations;              // These have come since the last mark.
  // Each task since the last mark, and each of the period before, waits for one of the stretch.
  bool is_chained = true, was_chained = false;
  bool has_skipped = false;  // Periods were left out since the last mark.

  // These follow the ends of tasks.
  StretchObserver observer;
  std::optional<Boundary> last_boundary;
  std::optional<double> last_period;
  std::size_t uncounted_skips = 0;
  std::optional<SteadyWindow> steady;
  double allowance = 0;  // That window may stand for this much more time.
};

struct FastForward::Skip {
  Credit credit;
  // The periods are tiles of the first, or else repeats of the window's last operations.
  std::shared_ptr<OperationRecord> open_record;
  std::optional<std::size_t> open_row;
  OperationRecords operations;
};

namespace {

// A run's first so many requests and tasks take about a tenth of a CPU-second, which is not worth
// any error.
constexpr std::uint64_t always_simulated = 1U << 17U;

std::uint64_t requests_in(const Tally& tally) {
  std::uint64_t requests = 0;
  for (const Tally::Block& memory : tally.memories)
    requests += memory.traffic.reads.completed() + memory.traffic.writes.completed();
  return requests;
}

// A window stands for only so many times its own length. Then the stretch is watched again, for
// longer, in case its pace has drifted. Latencies need a fair sample, so a window with few requests
// of some kind stands for less.
double allowance_of(const SteadyWindow& window, const MemoryMap& memories) {
  const auto times = std::clamp<std::uint64_t>(window.fewest_requests(memories) / 32, 16, 128);
  return static_cast<double>(times) * window.length().real();
}

Time prefetch_time_of(const MemoryMap& memories) {
  if (!memories.l2() || !memories.dram()) return {};
  return Time{static_cast<std::uint64_t>(1e3 * memories[*memories.l2()].size.real() /
                                         memories[*memories.dram()].peak_gb_s)};
}

}  // namespace

FastForward::FastForward(const Soc& soc, OperationLog& log, EnergyMeter& energy)
    : soc_(soc),
      log_(log),
      energy_(energy),
      counter_(soc.config(), soc.topology(), energy),
      refresh_interval_(refresh_interval_of(soc.config())),
      prefetch_time_(prefetch_time_of(soc.memory_map())),
      demand_(counter_.nothing()) {}

void FastForward::reach(const PeriodMark& mark, std::uint64_t age, const PathTracker& path) {
  if (mark.begins_stretch) stretches_.push_back(std::make_shared<Stretch>(soc_));
  if (mark.left == 0) {
    stretches_.back()->mark = mark;
    stretches_.pop_back();
    // All tasks may have ended already, and none may follow.
    return pass_milestones(path);
  }
  Stretch& stretch = *stretches_.back();
  stretch.mark = mark;
  if (!mark.begins_stretch && !std::exchange(stretch.has_skipped, false)) {
    ++stretch.periods;
    stretch.was_chained = std::exchange(stretch.is_chained, true);
    stretch.previous_age = stretch.age;
    // A long period has all but ended when the next is reached, so it need not be waited for.
    const bool is_one_behind =
        stretch.last_boundary && stretch.last_boundary->periods + 1 == stretch.periods;
    if (!stretch.steady && is_one_behind)
      trust(stretch, stretch.observer.last_lap_if_it_matches(now() + shift_ - stretch.reached_at));
  }
  stretch.reached_at = now() + shift_;
  if (mark.begins_stretch) stretch.first_age = age;
  stretch.age = age;
  milestones_.push_back(
      {age, stretches_.back(),
       Boundary{stretch.periods, {}, demand_, std::exchange(stretch.operations, {})}});
  pass_milestones(path);
}

// What follows a stretch overlaps its last periods, so enough of those must stay.
std::uint64_t FastForward::periods_to_keep(const Stretch& stretch, double period) const {
  // The two periods before the mark are admitted already, and have hardly begun.
  const double for_prefetch = std::ceil(prefetch_time_.real() / period) - 2;
  const std::uint64_t window = soc_.config().compile.window * soc_.config().compile.instances;
  const std::uint64_t for_neighbours =
      stretch.mark.has_neighbours ? ceil_div(window, stretch.age - stretch.previous_age) : 0;
  return std::max(static_cast<std::uint64_t>(std::clamp(for_prefetch, 0.0, 1e18)), for_neighbours);
}

bool FastForward::is_worth_skipping(const Stretch& stretch, double period) const {
  const std::uint64_t kept = std::min(stretch.mark.left, periods_to_keep(stretch, period));
  return stretch.mark.left > kept &&
         static_cast<double>(stretch.periods + stretch.mark.left) * period >=
             32 * refresh_interval_.real();
}

FastForward::Decision FastForward::decide() {
  Stretch& stretch = *stretches_.back();
  if (stretch.periods == 0) return {};
  if (stretch.steady) {
    const double period = stretch.steady->period();
    if (!is_worth_skipping(stretch, period)) return {};
    const auto allowed = static_cast<std::uint64_t>(std::ceil(stretch.allowance / period));
    const std::uint64_t periods =
        stretch.steady->in_whole_laps(std::min(stretch.mark.left - periods_to_keep(stretch, period),
                                               std::max(allowed, stretch.steady->periods())));
    return periods == 0 ? Decision{} : skip(periods);
  }
  return {.waits = youngest_started_ <= stretch.previous_age && may_hold_admission(stretch)};
}

// Every period that is admitted is simulated, so admission stays only just ahead of the machine.
// That delays nothing if no period can start before the one that precedes it. But a task from
// before the stretch may hold up only the first of its operations.
bool FastForward::may_hold_admission(const Stretch& stretch) const {
  if (unfinished_.empty()) return false;
  const bool follows_earlier_work = *unfinished_.begin() <= stretch.first_age;
  if (follows_earlier_work && stretch.mark.spans_operations && !stretch.was_chained) return false;
  return is_worth_skipping(stretch, stretch.last_period.value_or(longest_run.real()));
}

FastForward::Decision FastForward::skip(std::uint64_t periods) {
  Stretch& stretch = *stretches_.back();
  if (stretch.steady->period() * static_cast<double>(periods) + (now() + shift_).real() >
      longest_run.real())
    throw SimulationError("simulated time passed the limit of 100 days");
  last_skip_ = std::make_shared<Skip>(Skip{Credit(*stretch.steady, periods)});
  const Credit& credit = last_skip_->credit;
  demand_.add(credit.demand);
  shift_ += credit.time;
  if (!stretch.mark.spans_operations) {
    last_skip_->open_record = open_record_;
    last_skip_->open_row = open_row_;
    if (open_record_) open_record_->work.add(credit.demand.work);
    credit_row(*open_row_, credit.demand.work);
  }
  milestones_.push_back({stretch.age, stretches_.back(), std::nullopt, last_skip_});
  stretch.has_skipped = true;
  ++stretch.uncounted_skips;
  stretch.allowance -= credit.time.real();
  if (stretch.allowance <= 0) stretch.steady.reset();
  return {.periods = periods,
          .operations = periods * credit.window.last->boundary.operations.size(),
          .host_lead = credit.demand.fences == 0 ? credit.time : Time{}};
}

void FastForward::leave_out_operation(std::optional<std::size_t> row) {
  const OperationRecords& models = last_skip_->credit.window.last->boundary.operations;
  const OperationRecord& model = *models[last_skip_->operations.size() % models.size()];
  const std::shared_ptr<OperationRecord> record = add_record(row, stretches_.size() - 1);
  record->work = model.work;
  last_skip_->operations.push_back(record);
  if (!row) return;
  credit_row(*row, model.work);
  rows_.note_model(*row, model.row);
}

// The operation belongs to the current period of so many of the outer stretches.
std::shared_ptr<OperationRecord> FastForward::add_record(std::optional<std::size_t> row,
                                                         std::size_t stretches) {
  auto record =
      std::make_shared<OperationRecord>(OperationRecord{row.value_or(0), row.has_value()});
  for (std::size_t i = 0; i < stretches; ++i) stretches_[i]->operations.push_back(record);
  return record;
}

void FastForward::credit_row(std::size_t row, const RowWork& work) {
  log_[row].macs += work.macs;
  log_[row].compute_cycles += work.compute_cycles;
  log_[row].bytes += work.bytes;
  energy_.usage_of(row).add(work.usage, 1);
}

FastForward::Tag FastForward::admit(const Task& task, std::uint64_t age,
                                    std::optional<std::size_t> row, double progress) {
  if (task.role == Task::Role::close) return {};
  if (task.role != Task::Role::part) {
    open_row_ = row;
    open_record_ = stretches_.empty() ? nullptr : add_record(row, stretches_.size());
  }
  if (task.role == Task::Role::open) return {};
  unfinished_.insert(unfinished_.end(), age);
  if (!stretches_.empty()) {
    const RowWork work = counter_.count(task, demand_);
    demand_.progress += progress;
    if (open_record_) open_record_->work.add(work);
  }
  return {shift_, open_record_};
}

void FastForward::note_blocker(std::uint64_t age) {
  for (const auto& stretch : stretches_)
    stretch->is_chained = stretch->is_chained && age > stretch->first_age;
}

void FastForward::end(const Tag& tag, std::size_t row, TimeSpan span) {
  if (span.start != Time::max()) span.start += tag.shift;
  span.end += tag.shift;
  rows_.cover(row, span);
  if (tag.operation) tag.operation->span.cover(span);
}

void FastForward::retire(std::uint64_t age, const PathTracker& path) {
  unfinished_.erase(age);
  pass_milestones(path);
}

void FastForward::pass_milestones(const PathTracker& path) {
  while (!milestones_.empty() &&
         (unfinished_.empty() || *unfinished_.begin() > milestones_.front().age)) {
    Milestone milestone = std::move(milestones_.front());
    milestones_.pop_front();
    Stretch& stretch = *milestone.stretch;
    if (milestone.skip) {
      count(*milestone.skip);
      --stretch.uncounted_skips;
      stretch.observer.restart(Time{milestone.skip->credit.window.length().count() * 3 / 2});
      stretch.last_boundary.reset();
    } else if (stretch.mark.left != 0 && stretch.uncounted_skips == 0) {
      observe(stretch, std::move(*milestone.boundary), path);
    }
  }
}

void FastForward::observe(Stretch& stretch, Boundary boundary, const PathTracker& path) {
  boundary.time = now() + counted_time_;
  const std::optional<Boundary>& last = stretch.last_boundary;
  if (last) stretch.last_period = std::max(1.0, (boundary.time - last->time).real());
  if (stretch.observer.wants_snapshot_at(boundary.time)) {
    Snapshot snapshot{boundary, tally(now()), path.so_far()};
    snapshot.path.add(counted_path_);
    is_past_start_ =
        is_past_start_ || requests_in(snapshot.tally) + youngest_started_ >= always_simulated;
    trust(stretch, stretch.observer.add(std::move(snapshot)));
  }
  stretch.last_boundary = std::move(boundary);
}

void FastForward::trust(Stretch& stretch, std::optional<SteadyWindow> window) const {
  if (!is_past_start_) return;
  if (window) stretch.allowance = allowance_of(*window, soc_.memory_map());
  stretch.steady = std::move(window);
}

void FastForward::count(const Skip& skip) {
  const Credit& credit = skip.credit;
  const Time from = now() + counted_time_;
  const TimeByCause waits = credit.path();
  if (skip.open_row) {
    const TimeSpan reached{.end = from + credit.time};
    rows_.cover(*skip.open_row, reached);
    rows_.add_waits(*skip.open_row, waits);
    if (skip.open_record) skip.open_record->span.cover(reached);
  }
  // Each operation keeps the distance that its model has from the end of its period.
  const Boundary& modelled = credit.window.last->boundary;
  for (std::size_t i = 0; i < skip.operations.size(); ++i) {
    OperationRecord& record = *skip.operations[i];
    if (!record.has_a_row) continue;
    const TimeSpan model = modelled.operations[i % modelled.operations.size()]->span;
    const Time period_end =
        from +
        Time{scale_down(credit.time.count(), i / modelled.operations.size() + 1, credit.periods)};
    const Time distance = period_end - modelled.time;
    record.span = {std::min(model.start, model.end) + distance, model.end + distance};
    rows_.cover(record.row, record.span);
  }

  const Tally tally = credit.tally(soc_.memory_map());
  if (recorder_ != nullptr)
    recorder_->leave_out({from, from + credit.time}, traffic_by_tap(soc_, tally));
  if (counted_tally_) {
    merge(*counted_tally_, tally);
  } else {
    counted_tally_ = tally;
  }
  counted_time_ += credit.time;
  counted_path_.add(waits);
  counted_progress_ += credit.demand.progress;
}

Tally FastForward::tally(Time kernel_time) const {
  Tally all = read_tally(soc_, kernel_time);
  if (counted_tally_) merge(all, *counted_tally_);
  return all;
}

void FastForward::correct(std::deque<OperationResult>& rows) const {
  if (counted_time_ != Time{}) rows_.apply(rows, counted_path_);
}

}  // namespace millrace
