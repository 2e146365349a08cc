#include "sim/runtime/fast_forward/fast_forward.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/dram/dram_controller.hpp"
#include "models/kit/event/timed_event.hpp"
#include "sim/io/errors.hpp"
#include "sim/ir/limits.hpp"
#include "sim/runtime/fast_forward/cache_windows.hpp"
#include "sim/runtime/fast_forward/first_period.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

struct FastForward::Stretch {
  Stretch(const Soc& soc, const PeriodMark& first, const RunCost& cost)
      : observer(soc.config(), soc.memory_map(), /*streams_drift=*/!first.spans_operations),
        admitted_before(cost.admitted()) {
    if (first.is_serial) first_period.emplace(soc.config(), soc.memory_map(), cost);
  }

  // These follow the admission of tasks.
  PeriodMark mark;
  std::uint64_t periods = 0;
  std::uint64_t first_age = 0;              // This belongs to the first mark.
  std::uint64_t age = 0, previous_age = 0;  // These belong to the last two marks.
  Boundary reached;  // It has the time at which the last mark was reached, and no operations.
  OperationRecords operations;  // These have come since the last mark.
  // Each task since the last mark, and each of the period before, waits for one of the stretch.
  bool is_chained = true, was_chained = false;
  bool has_skipped = false;  // Periods were left out since the last mark.

  // These follow the ends of tasks.
  StretchObserver observer;
  std::optional<Moment> first_boundary, last_boundary;  // Both came after the last skip.
  // These are the means between those two. Until they are known, any stretch may be long.
  double period = longest_run.real(), weight_of_a_period = longest_run.real();
  std::size_t uncounted_skips = 0;
  std::shared_ptr<TrustedWindow> steady;
  bool is_borrowed = false;  // That window is another stretch's.

  std::uint64_t admitted_before;  // This is RunCost::admitted() at its first mark.
  std::optional<FirstPeriod> first_period;
  bool stands_alone = false;  // Its first period is to be a window, once that has ended.
};

struct FastForward::Skip {
  Credit credit;
  std::shared_ptr<TrustedWindow> model;
  bool follows_its_window;  // Only simulated periods of the same stretch lie between the two.
  // The periods are tiles of the first, or else repeats of the window's last operations.
  std::shared_ptr<OperationRecord> open_record;
  std::optional<std::size_t> open_row;
  OperationRecords operations;
};

FastForward::FastForward(const Soc& soc, TaskSource& source, OperationLog& log, EnergyMeter& energy)
    : soc_(soc),
      source_(source),
      log_(log),
      energy_(energy),
      counter_(soc.config(), soc.topology(), energy),
      refresh_interval_(refresh_interval_of(soc.config())),
      prefetch_time_(time_to_fill_l2(soc.memory_map())),
      known_(soc.config()),
      transfers_(soc, counter_,
                 {.may_skip = [this] { return may_skip_within_copies(); },
                  .tally = [this] { return ledger_.tally(now()); },
                  .on_skip = [this](const Credit& credit) { count_within_copies(credit); }}),
      demand_(counter_.nothing()) {
  if (soc.cache() != nullptr) warmer_.emplace(source, soc, counter_);
}

void FastForward::begin(std::uint64_t window, HostThread& host,
                        std::function<bool()> awaits_a_time) {
  awaits_a_time_ = std::move(awaits_a_time);
  window_ = window;
  host_ = &host;
  source_.mark_periods(window);
}

void FastForward::reach(const PeriodMark& mark, std::uint64_t age, const PathTracker& path) {
  foresee_dram_work();
  if (mark.begins_stretch) stretches_.push_back(std::make_shared<Stretch>(soc_, mark, cost_));
  if (mark.left == 0) {
    stretches_.back()->mark = mark;
    stretches_.back()->age = age;
    stretches_.pop_back();
    // All tasks may have ended already, and none may follow.
    return pass_milestones(path);
  }
  Stretch& stretch = *stretches_.back();
  stretch.mark = mark;
  Boundary reached{{stretch.periods, now() + shift_ + ledger_.jumped()}, demand_};
  if (!mark.begins_stretch && !std::exchange(stretch.has_skipped, false)) {
    reached.periods = ++stretch.periods;
    stretch.was_chained = std::exchange(stretch.is_chained, true);
    stretch.previous_age = stretch.age;
    // A long period has all but ended when the next is reached, so it need not be waited for.
    const bool is_one_behind =
        stretch.last_boundary && stretch.last_boundary->periods + 1 == stretch.periods;
    if (!stretch.steady && is_one_behind) judge_by_admission(stretch, reached);
  }
  if (mark.begins_stretch) {
    stretch.first_age = age;
  } else if (!cost_.is_long()) {
    weigh_gain();
  }
  stretch.stands_alone = may_stand_alone(stretch);
  stretch.age = age;
  stretch.reached = std::move(reached);
  milestones_.push_back(
      {age, stretches_.back(),
       Boundary{{stretch.periods}, demand_, std::exchange(stretch.operations, {})}});
  pass_milestones(path);
}

// The time between the last two marks is a second measurement of the period.
void FastForward::judge_by_admission(Stretch& stretch, const Boundary& reached) {
  const auto known = known_.find(stretch.mark.pattern);
  if (known && stretch.observer.repeats(known->window, stretch.reached, reached)) {
    borrow(stretch, known);
  } else if (auto lap = stretch.observer.last_long_lap(reached.time - stretch.reached.time)) {
    trust(stretch, std::move(*lap));
  }
}

bool FastForward::may_stand_alone(const Stretch& stretch) const {
  return stretch.first_period && stretch.periods == 1 && stretch.first_boundary &&
         stretch.first_period->is_sample_enough(now() + ledger_.time() -
                                                stretch.first_boundary->time);
}

// The second period would wait for the first one's last operation anyway, though not for all of it.
bool FastForward::awaits_first_period(const Stretch& stretch) const {
  constexpr std::uint64_t waits_in_a_period = 20;
  const Time time = now() + shift_ + ledger_.jumped();
  return !unfinished_.empty() && *unfinished_.rbegin() >= open_age_ &&
         (time - stretch.reached.time) * waits_in_a_period <= time - stretch.first_boundary->time;
}

// Each period to come asks at least as much as the current one has so far.
void FastForward::foresee_dram_work() const {
  const std::optional<MemoryId> dram = soc_.memory_map().dram();
  if (!cost_.is_long() || stretches_.empty() || !dram || stretches_.front()->has_skipped) return;
  const Stretch& outermost = *stretches_.front();
  const auto bytes_of = [dram](const Demand& demand) {
    return Bytes{demand.memories[*dram].read + demand.memories[*dram].written};
  };
  static_cast<DramController&>(soc_.memory(*dram))
      .foresee((bytes_of(demand_) - bytes_of(outermost.reached.demand)) * outermost.mark.left);
}

// What follows a stretch overlaps its last periods, so enough of those must stay.
std::uint64_t FastForward::periods_to_keep(const Stretch& stretch, double period) const {
  // The two periods before the mark are admitted already, and have hardly begun.
  const double for_prefetch = std::ceil(prefetch_time_.real() / period) - 2;
  const std::uint64_t for_neighbours =
      stretch.mark.has_neighbours ? ceil_div(window_, stretch.age - stretch.previous_age) : 0;
  return std::max(static_cast<std::uint64_t>(std::clamp(for_prefetch, 0.0, 1e18)), for_neighbours);
}

bool FastForward::is_worth_skipping(const Stretch& stretch, double period) const {
  const std::uint64_t kept = std::min(stretch.mark.left, periods_to_keep(stretch, period));
  const auto periods = static_cast<double>(stretch.periods + stretch.mark.left);
  return stretch.mark.left > kept &&
         (periods * stretch.weight_of_a_period >= 32 || known_.find(stretch.mark.pattern));
}

FastForward::Decision FastForward::decide() {
  Stretch& stretch = *stretches_.back();
  if (stretch.periods == 0) return {};
  if (stretch.stands_alone && awaits_first_period(stretch)) return {.waits = true};
  stretch.stands_alone = false;
  if (stretch.steady && stretch.steady->allowance <= 0) stretch.steady.reset();
  if (stretch.steady && cost_.is_long()) {
    const SteadyWindow& window = stretch.steady->window;
    const double period = window.period();
    if (!is_worth_skipping(stretch, period)) return {};
    const auto allowed = static_cast<std::uint64_t>(std::ceil(stretch.steady->allowance / period));
    std::optional<Credit> credit =
        credit_for(stretch, std::min(stretch.mark.left - periods_to_keep(stretch, period),
                                     std::max(allowed, window.periods())));
    if (credit) return skip(std::move(*credit));
    if (stretch.steady->allowance > 0) return {};
  }
  return {.waits = youngest_started_ <= stretch.previous_age && may_hold_admission(stretch)};
}

// Every period that is admitted is simulated, so admission stays only just ahead of the machine.
// That delays nothing if no period can start before the one that precedes it. But a task from
// before the stretch may hold up only the first of its operations.
bool FastForward::may_hold_admission(const Stretch& stretch) const {
  if (unfinished_.empty() || !cost_.is_long()) return false;

  const bool follows_earlier_work = *unfinished_.begin() <= stretch.first_age;
  if (follows_earlier_work && stretch.mark.spans_operations && !stretch.was_chained) return false;
  return is_worth_skipping(stretch, stretch.period);
}

std::optional<Credit> FastForward::credit_for(Stretch& stretch, std::uint64_t most_periods) {
  const SteadyWindow& window = stretch.steady->window;
  if (window.period() * static_cast<double>(most_periods) + (now() + shift_).real() >
      longest_run.real())
    throw SimulationError("simulated time passed the limit of 100 days");
  const bool is_too_long = outgrows_warming(window, most_periods, soc_.config());

  if (is_too_long && !warmer_->is_at_source()) return std::nullopt;
  if (!warmer_ || is_too_long) {
    const std::uint64_t periods = window.in_whole_laps(most_periods);
    return periods == 0 ? std::nullopt : std::optional(Credit(window, periods));
  }
  auto [periods, demand, cache, met_other_misses] =
      warmer_->pass(stretch.mark, most_periods, window);
  if (met_other_misses) stretch.steady->allowance = 0;
  if (periods == 0) {
    // Each try costs host time, so those after short laps must become rarer.
    if (met_other_misses && !stretch.is_borrowed && window.periods() > 1)
      stretch.observer.outdo(window);
    return std::nullopt;
  }
  // The stream, and no task, counts these two.
  const Demand usual = window.demand();
  demand.launches = scale_down(usual.launches, periods, window.periods());
  demand.progress =
      usual.progress * static_cast<double>(periods) / static_cast<double>(window.periods());
  return Credit(window, periods, std::move(demand), cache);
}

FastForward::Decision FastForward::skip(Credit granted) {
  Stretch& stretch = *stretches_.back();
  last_skip_ =
      std::make_shared<Skip>(Skip{std::move(granted), stretch.steady, !stretch.is_borrowed});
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
  stretch.steady->allowance -= credit.time.real();
  return {.periods = credit.periods,
          .operations = credit.periods * credit.window.last->boundary.operations.size(),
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
    open_age_ = age;
    open_row_ = row;
    open_record_ = stretches_.empty() ? nullptr : add_record(row, stretches_.size());
  }
  if (task.role == Task::Role::open) return {};
  unfinished_.insert(unfinished_.end(), age);
  if (!stretches_.empty()) {
    const RowWork work = counter_.count(task, demand_);
    demand_.progress += progress;
    cost_.admit(task);
    if (open_record_) open_record_->work.add(work);
  }
  return {shift_, open_record_};
}

void FastForward::start(std::uint64_t age) {
  youngest_started_ = std::max(youngest_started_, age);
  cost_.start(youngest_started_);
  for (const auto& stretch : stretches_) {
    if (stretch->first_period && age > stretch->first_age)
      stretch->first_period->note_start(now() + ledger_.time());
  }
}

void FastForward::note_blocker(std::uint64_t age) {
  for (const auto& stretch : stretches_)
    stretch->is_chained = stretch->is_chained && age > stretch->first_age;
}

void FastForward::end(const Tag& tag, std::size_t row, TimeSpan span) {
  if (span.start != Time::max())
    span.start += tag.shift + ledger_.jumped() - ledger_.jumped_since(span.start);
  span.end += tag.shift + ledger_.jumped();
  rows_.cover(row, span);
  if (tag.operation) tag.operation->span.cover(span);
}

void FastForward::retire(std::uint64_t age, const PathTracker& path) {
  unfinished_.erase(age);
  if (warmer_) warmer_->retire(age);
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
      if (milestone.skip->credit.cache) warmer_->reach_passed();
      --stretch.uncounted_skips;
      stretch.observer.outdo(milestone.skip->credit.window);
      stretch.first_boundary = stretch.last_boundary = std::nullopt;
      continue;
    }
    // A stretch that is wholly admitted may still find a window for others, until later work
    // starts.
    const bool is_alone = stretch.mark.left != 0 || youngest_started_ <= stretch.age;
    if (is_alone && stretch.uncounted_skips == 0) {
      observe(stretch, std::move(*milestone.boundary), path);
    }
  }
}

void FastForward::observe(Stretch& stretch, Boundary boundary, const PathTracker& path) {
  boundary.time = now() + ledger_.time();
  boundary.requests = requests_so_far(soc_);
  const Moment& last = stretch.last_boundary.emplace(boundary);
  if (!stretch.first_boundary) stretch.first_boundary = last;
  if (const Moment& first = *stretch.first_boundary; last.periods > first.periods) {
    const auto periods = static_cast<double>(last.periods - first.periods);
    stretch.period = std::max(1.0, (last.time - first.time).real() / periods);
    stretch.weight_of_a_period = weight_between(first, last, refresh_interval_) / periods;
  }
  if (!stretch.steady) {
    const auto known = known_.find(stretch.mark.pattern);
    if (known && stretch.observer.confirms(known->window, boundary)) borrow(stretch, known);
  }
  if (!stretch.observer.wants_snapshot_at(boundary)) return;
  Snapshot snapshot{std::move(boundary), ledger_.tally(now()), path.so_far()};
  snapshot.path.add(ledger_.path());
  std::optional<SteadyWindow> window = stretch.observer.add(std::move(snapshot));
  if (stretch.stands_alone) {
    window = stretch.observer.last_long_lap();
    if (window && !stretch.first_period->is_like_later_ones(*window)) window.reset();
  }
  if (window) {
    trust(stretch, std::move(*window));
  } else if (!stretch.is_borrowed) {
    stretch.steady.reset();
  }
}

void FastForward::trust(Stretch& stretch, SteadyWindow window) {
  if (!cost_.is_past_start() || !samples_write_backs(window, soc_.config())) return;
  stretch.steady = std::make_shared<TrustedWindow>(std::move(window), soc_.memory_map());
  stretch.is_borrowed = false;
  known_.remember(stretch.mark.pattern, stretch.steady);
}

void FastForward::borrow(Stretch& stretch, const std::shared_ptr<TrustedWindow>& known) {
  stretch.steady = known;
  stretch.is_borrowed = true;
  known_.remember(stretch.mark.pattern, known);
}

// Even holding admission back moves the rare latencies, so a run that is cheap anyway is left
// alone.
void FastForward::weigh_gain() {
  double gain = 0;
  for (const auto& stretch : stretches_) {
    gain = std::max(gain, static_cast<double>(cost_.admitted() - stretch->admitted_before) *
                              static_cast<double>(stretch->mark.left) /
                              static_cast<double>(std::max<std::uint64_t>(stretch->periods, 1)));
  }
  cost_.foresee(gain);
}

void FastForward::count(const Skip& skip) {
  const Credit& credit = skip.credit;
  const Time from = now() + ledger_.time();
  if (skip.open_row) {
    const TimeSpan reached{.end = from + credit.time};
    rows_.cover(*skip.open_row, reached);
    rows_.add_waits(*skip.open_row, credit.path());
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

  std::optional<Tally>& sample_end = skip.model->sample_end;
  if (!sample_end && skip.follows_its_window) sample_end = ledger_.tally(now());
  ledger_.count(credit, sample_end ? *sample_end : credit.window.last->tally);
}

// The packets that a copy skips would not warm a cache.
bool FastForward::may_skip_within_copies() const {
  return !warmer_ && cost_.is_past_start() && host_->time() <= now() && !awaits_a_time_();
}

// The copies that are running, and all that waits for them, end so much later.
void FastForward::count_within_copies(const Credit& credit) {
  host_->rewind(credit.time);
  ledger_.jump(credit);
}

void FastForward::idle_for(Time time, Cause cause) {
  host_->rewind(time);
  ledger_.jump(time, cause);
}

void FastForward::correct(std::deque<OperationResult>& rows) const {
  if (ledger_.time() != Time{}) rows_.apply(rows, ledger_.path());
}

}  // namespace millrace
