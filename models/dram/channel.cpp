#include "models/dram/channel.hpp"

#include <algorithm>

#include "models/dram/channel_picker.hpp"

namespace millrace::dram {
namespace {

using Kind = DramCommand::Kind;
using Policy = DramPolicyParams;

Tick refresh_interval(const DramParams& params) {
  if (params.controller.refresh == Policy::Refresh::off) return never;
  const bool per_bank = params.controller.refresh == Policy::Refresh::per_bank;
  return to_ticks(Cycles{params.timing.refi.count() / (per_bank ? params.banks_per_rank() : 1)});
}

Tick first_refresh(const DramParams& params) {
  const Tick interval = refresh_interval(params);
  if (interval == never) return never;
  const double passed = params.refresh_phase * to_cycles(interval).real();
  return interval - to_ticks(Cycles{static_cast<std::uint64_t>(passed)});
}

}  // namespace

Channel::Channel(const DramParams& params, const AddressMap& map, std::uint32_t index,
                 std::vector<Served>& served, const DramCommandLog& log, PinTime& pin_time)
    : params_(&params),
      map_(&map),
      locator_(map),
      index_(index),
      served_(&served),
      log_(&log),
      device_(params),
      queue_(params),
      pins_(pin_time, static_cast<double>(to_ticks(params.timing.burst)) /
                          static_cast<double>(params.pseudo_channels)),
      is_in_order_(params.controller.scheduler == Policy::Scheduler::fcfs),
      burst_size_(params.burst_size()),
      access_size_(params.access_size()),
      capacity_{params.controller.read_queue, params.controller.write_queue},
      write_high_(std::min(params.controller.write_high, params.controller.write_queue)),
      write_low_(std::min(write_high_ - 1, params.controller.write_low * write_high_ /
                                               params.controller.write_high)),
      banks_(params.banks_per_channel()),
      bank_words_(ceil_div(banks_.size(), BankSet::word_bits)),
      batch_spacing_(batch_spacing()),
      refresh_interval_(refresh_interval(params)),
      refresh_due_(first_refresh(params)) {}

// The simulator spends most of its time here, so all that is not rare is inlined. In a unity build
// the flattened functions would also take in copies of each other, which is slower.
[[gnu::flatten, gnu::noinline]] Tick Channel::run(Tick until, bool stops_at_vacancy) {
  Tick vacancy = stops_at_vacancy ? booked_vacancy() : never;
  for (Tick last = std::min(until, vacancy); next_ <= last;) {
    if (!planned_) {
      retire_booked(now_ - 1);
      choose_direction();
      // A burst is about to enter, which would make a new plan out of date.
      if (vacancy == last && is_quiet_until(last)) break;
      plan();
      if (next_ > last) break;
    }
    const Tick at = next_;
    if (step(last) && stops_at_vacancy) {
      vacancy = rising_edge(at);
      last = std::min(until, vacancy);
    }
  }
  if (vacancy > until) return never;
  retire_booked(vacancy);
  return vacancy;
}

Tick Channel::least_latency(bool writes_coming) const {
  const auto [read, write] = device_.rules().column_to_data_end;
  const bool only_reads = !writes_coming && stats_.bursts[writing] == writes_entered_;
  return only_reads ? read : std::min(read, write);
}

bool Channel::step(Tick until) {
  const auto [at, step, bank] = plan_;
  replan_from(at);
  switch (step) {
    case Step::timer:
      return run_timers(at, until);
    case Step::opened_column:
    case Step::hit_column:
      issue_column(step == Step::hit_column ? take_hit(bank, at) : take_opened(bank), at);
      if (step == Step::opened_column) add_miss_candidate(bank);
      // A separate row bus can still take a command in this tick.
      if (device_.rules().shared_bus) replan_from(at + 1);
      return true;
    case Step::precharge:
      precharge(bank, at);
      break;
    case Step::activate:
      activate(bank, at);
      break;
    case Step::second_activate:
      second_activate(at);
      break;
    case Step::refresh_bank:
      refresh_bank(bank, at);
      break;
  }
  replan_from(at + 1);
  return step == Step::activate;
}

void Channel::plan() {
  plan_ = idle() && refreshes_owed_ == 0 ? Plan{} : choose_command();
  if (second_activate_.at != never) plan_ = with_second_activate(plan_);
  if (!booked_.empty()) plan_ = around_booked(plan_);
  if (const Tick timer = std::max(now_, next_timer()); timer <= plan_.at) plan_ = {timer};
  next_ = plan_.at;
  planned_ = true;
  ++stats_.decisions;
}

// Whether no command can start up to `tick`. When in doubt, it returns false.
bool Channel::is_quiet_until(Tick tick) const {
  if (is_in_order_ || !booked_.empty() || refreshes_owed_ != 0 || second_activate_.at != never)
    return false;
  const Priority row_bound = std::min(bound(Step::precharge), bound(Step::activate));
  return latest(now_, device_.column_bus_free()) > tick && next_timer() > tick &&
         latest(now_, device_.row_bus_free(), Picker(*this).plan_of(row_bound).at) > tick;
}

void Channel::choose_direction() {
  const Direction other = opposite(direction_);
  if (is_in_order_) {
    if (const Slot oldest = queue_.oldest(); oldest != no_slot) {
      direction_ = queue_[oldest].direction;
    }
    return;
  }
  if (!has_work(other)) {
    passed_ = 0;
    starved_turn_ = false;
    if (direction_ == reading && load(reading) == 0) turn_to(writing);
    return;
  }
  if (!has_work(direction_)) starved_turn_ = false;
  if (queue_.is_by_precedence() && choose_direction_by_precedence()) [[unlikely]]
    return;
  const bool starved = passed_ >= params_->controller.starvation_limit;
  const bool wanted = direction_ == reading ? load(writing) >= write_high_ || load(reading) == 0
                                            : load(writing) <= write_low_ && load(reading) != 0;
  if (starved || (wanted && !starved_turn_)) {
    turn_to(other);
    starved_turn_ = starved;
    passed_ = 0;
  }
}

Tick Channel::next_timer() const {
  Tick timer = refresh_due_;
  if (!releases_.empty()) timer = std::min(timer, releases_.front().at);
  // The end of the booked commands may turn the bus around.
  if (!booked_.empty() && queue_.waiting(opposite(booked_direction_)) != 0) {
    timer = std::min(timer, booked_.back() + 1);
  }
  return timer;
}

bool Channel::run_timers(Tick at, Tick until) {
  while (!releases_.empty() && releases_.front().at <= at) release(releases_.pop().write);
  if (refresh_due_ <= at) start_refresh(at, until);
  return true;
}

void Channel::precharge(BankIndex bank, Tick at) {
  device_.precharge(bank, at);
  if (*log_) log(Kind::precharge, at, bank);
  close(bank);
  banks_[bank].evicted = true;
  forget_bound(Step::precharge);
  add_miss_candidate(bank);
}

void Channel::close(BankIndex bank) {
  open_.remove(bank);
  queue_.serve_row(bank, no_row);
}

// A burst leaves the queue when its row is activated, and is then served before all others.
void Channel::activate(BankIndex bank, Tick at) {
  const Slot slot = queue_.list(bank, direction_).miss;
  const Burst& burst = queue_[slot];
  queue_.delist(slot);
  leave_queue(direction_, at);
  BankState& state = banks_[bank];
  ++(state.evicted ? stats_.row_conflicts : stats_.row_misses);
  state = {.opener = slot, .is_fresh = true};
  open_.add(bank);
  opening_.add(bank);
  ++openers_[direction_];
  if (params_->controller.page_policy == Policy::PagePolicy::open)
    queue_.serve_row(bank, burst.row);
  device_.activate(bank, at);
  forget_bound(Step::activate);
  add_candidate<Step::opened_column>(bank);
  if (queue_.list(bank, direction_).hit != no_slot) add_candidate<Step::hit_column>(bank);
  if (*log_) log(Kind::activate, at, bank, burst.row);
  if (const Tick within = device_.rules().second_activate_within; within != 0) {
    second_activate_ = {at + within, Step::second_activate, bank};
  }
}

void Channel::second_activate(Tick at) {
  const BankIndex bank = second_activate_.bank;
  device_.hold_row_bus(at + device_.rules().activate_length);
  if (*log_) log(Kind::activate_second, at, bank, queue_[banks_[bank].opener].row);
  second_activate_ = {};
}

Slot Channel::take_opened(BankIndex bank) {
  opening_.remove(bank);
  forget_bound(Step::opened_column);
  --openers_[queue_[banks_[bank].opener].direction];
  return banks_[bank].opener;
}

Slot Channel::take_hit(BankIndex bank, Tick at) {
  const BurstQueue::List& list = queue_.list(bank, direction_);
  const Slot slot = list.hit;
  const bool passes_a_miss = list.head != slot;
  queue_.delist(slot);
  leave_queue(direction_, at);
  ++stats_.row_hits;
  forget_bound(Step::hit_column);
  if (passes_a_miss && (++banks_[bank].passed >= params_->controller.starvation_limit ||
                        queue_[list.head].precedence < queue_[slot].precedence)) {
    queue_.serve_row(bank, no_row);
    forget_bounds();
  }
  return slot;
}

void Channel::leave_queue(Direction direction, Tick at) {
  stats_.queued[direction] += at;
  if (has_work(opposite(direction))) ++passed_;
}

void Channel::issue_column(Slot slot, Tick at) {
  if (device_.needs_clock_sync(at)) {
    if (*log_) log(Kind::clock_sync, at, queue_[slot].bank);
    at += ticks_per_cycle;
  }
  serve(slot, at);
  if (device_.rules().shared_bus) device_.hold_row_bus(device_.column_bus_free());
}

void Channel::serve(Slot slot, Tick at) {
  const Burst& burst = queue_[slot];
  const Tick data_end = device_.column(burst.bank, burst.direction, at);
  ++stats_.bursts[burst.direction];
  pins_.column(at, burst.direction, std::exchange(banks_[burst.bank].is_fresh, false));
  if (burst.tag != no_tag) served_->push_back({burst.tag, 1, data_end});
  if (burst.releases != no_slot) releases_.push({data_end, burst.releases});
  const bool closes = params_->controller.page_policy == Policy::PagePolicy::closed;
  if (closes) {
    device_.auto_precharge(burst.bank);
    open_.remove(burst.bank);
  }
  if (*log_) {
    const Kind kind = burst.direction == reading ? (closes ? Kind::read_precharge : Kind::read)
                                                 : (closes ? Kind::write_precharge : Kind::write);
    log(kind, at, burst.bank, burst.row, burst.column);
  }
  queue_.discard(slot);
  --unserved_;
}

void Channel::log(Kind kind, Tick at, BankIndex bank, std::uint32_t row,
                  std::uint32_t column) const {
  const auto take = [&bank](std::uint64_t count) {
    const auto digit = static_cast<std::uint32_t>(bank % count);
    bank = static_cast<BankIndex>(bank / count);
    return digit;
  };
  const std::uint32_t in_group = take(params_->banks_per_group);
  const std::uint32_t group = take(params_->bank_groups);
  const std::uint32_t rank = take(params_->ranks);
  (*log_)({at, kind, index_, bank, rank, group, in_group, row, column});
}

}  // namespace millrace::dram
