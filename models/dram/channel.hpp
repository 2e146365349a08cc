#pragma once

#include <vector>

#include "models/dram/address_map.hpp"
#include "models/dram/burst_queue.hpp"
#include "models/dram/channel_stats.hpp"
#include "models/dram/dram_command.hpp"
#include "models/dram/pin_time.hpp"
#include "models/dram/segment.hpp"
#include "models/kit/base/fifo.hpp"

namespace millrace::dram {

// One channel's controller. It jumps from one command to the next, skipping idle cycles, and only
// as far as its owner advances it. Ticks passed in must be rising edges and never decrease.
//
// channel_entry.cpp admits bursts, channel_picker.hpp picks the next command (with the rarer cases
// in channel_picker.cpp), and channel.cpp issues it. channel_batches.cpp books burst batches,
// channel_refresh.cpp refreshes, channel_lockstep.cpp supports channel groups, and
// channel_precedence.cpp quality of service.
class Channel {
 public:
  // Served bursts are appended to `served`. Everything passed by reference must outlive the
  // channel.
  Channel(const DramParams& params, const AddressMap& map, std::uint32_t index,
          std::vector<Served>& served, const DramCommandLog& log, PinTime& pin_time);

  // Makes bursts of a better precedence go first, and turns batches off. Call it before any burst.
  void serve_by_precedence();

  // Takes a burst, or a batch of them, off the front of `segment` and returns how many. After 0,
  // try again at the next vacancy. The channel must have been advanced to `at`.
  std::uint32_t admit(Segment& segment, Tick at);

  bool may_take(Direction direction, Tick at) {
    retire_booked(at);
    return has_room(direction);
  }
  // Takes bursts of a segment that was just refused, at each vacancy up to `until`, while it has
  // more than `leave`. Returns when the last of them entered, or `never` if time ran out first.
  Tick feed(Segment& segment, std::uint32_t leave, Tick until);

  // Issues every command up to and including `until`.
  void advance(Tick until) {
    if (next_ <= until) run(until, false);
  }
  // Advances until a refused burst may fit, and returns that tick, or `never` if `until` comes
  // first.
  Tick advance_to_vacancy(Tick until) { return run(until, true); }

  // Whether every admitted burst has been served.
  bool idle() const { return unserved_ == 0; }
  bool has_booked_beyond(Tick at) const { return pins_.is_booked_at(at); }
  // No admitted burst is served before this tick.
  Tick next_service() const { return idle() ? never : next_; }
  // The tick at which a queue that is full of booked commands has room again, or `never`.
  Tick booked_vacancy() const;
  // The least time from a column command to the end of its data.
  Tick least_latency(bool writes_coming) const;

  // The statistics include the refreshes that fall due up to `end`.
  ChannelStats stats(Tick end) const;
  std::uint64_t decisions() const { return stats_.decisions; }

  // Takes on the state of another channel of the same memory.
  void copy_state(const Channel& other);
  // From now on, this channel's use of the pins counts for `channels` channels.
  void represent(std::uint32_t channels) { pins_.represent(channels); }
  // Calls visit(tag) for each burst that is admitted and not yet served.
  template <class Visit>
  void for_each_unserved(Visit visit) const;
  // The number of bursts whose column commands come after `at`.
  std::size_t backlog(Tick at) const;
  // These compare two channels that were advanced to `at`. With the same rows open, a command that
  // suits one channel's banks suits the other's. In the same state, both will do the same.
  bool has_same_rows(const Channel& other) const;
  bool has_same_state(const Channel& other, Tick at) const;
  // Makes all later commands legal in `other` too, which must have the same rows open.
  void add_constraints(const Channel& other, Tick at);
  // The largest difference between the two channels' timing constraints, in burst times.
  std::uint64_t skew(const Channel& other, Tick at) const;
  // The statistics as if all held bursts, and the whole bursts in `outside`, were served at `at`.
  // Those bursts count neither as hits nor as misses.
  ChannelStats settled_stats(Tick at, const std::array<std::uint64_t, 2>& outside) const;

 private:
  enum class Step : std::uint8_t {
    opened_column,  // This serves the burst for which the row was opened.
    hit_column,
    precharge,
    activate,
    refresh_bank,
    second_activate,
    timer  // A timer expires, or the plan must be made again for another reason.
  };
  struct Plan {
    Tick at = never;
    Step step = Step::timer;
    BankIndex bank = 0;
  };
  struct Release {
    Tick at;
    Slot write;
  };
  class Picker;
  using Priority = std::uint64_t;  // The scheduler picks the command with the lowest value.

  Tick run(Tick until, bool stops_at_vacancy);
  // Takes the planned step, and returns whether a burst may now fit. No burst enters before
  // `until`.
  bool step(Tick until);
  void replan_from(Tick tick) {
    next_ = now_ = latest(now_, tick);
    planned_ = false;
  }
  void plan();
  bool is_quiet_until(Tick tick) const;
  void choose_direction();
  // Returns false if precedence leaves the direction to the watermarks.
  [[gnu::noinline]] bool choose_direction_by_precedence();
  void turn_to(Direction direction);
  Plan choose_command();
  template <Step step>
  void pick_among(Priority& winner);
  // Whenever a command begins to wait, it must be added here, or its kind's bound must be
  // forgotten.
  template <Step step>
  void add_candidate(BankIndex bank);
  void add_miss_candidate(BankIndex bank);
  Priority bound(Step step) const { return bounds_[static_cast<std::size_t>(step)]; }
  void set_bound(Step step, Priority priority) {
    bounds_[static_cast<std::size_t>(step)] = priority;
  }
  void forget_bound(Step step) { set_bound(step, 0); }
  void forget_bounds() { bounds_ = {}; }
  void renew_epoch();
  Priority best_in_order() const;
  Priority best_for_refresh() const;
  Plan choose_opened_column();
  BankIndex first_opened() const;
  Plan with_second_activate(const Plan& command) const;
  Tick next_timer() const;

  [[gnu::noinline]] bool run_timers(Tick at, Tick until);
  void precharge(BankIndex bank, Tick at);
  void activate(BankIndex bank, Tick at);
  [[gnu::noinline]] void second_activate(Tick at);
  Slot take_opened(BankIndex bank);
  Slot take_hit(BankIndex bank, Tick at);
  void leave_queue(Direction direction, Tick at);
  void issue_column(Slot slot, Tick at);
  void serve(Slot slot, Tick at);
  void close(BankIndex bank);
  [[gnu::noinline]] void log(DramCommand::Kind kind, Tick at, BankIndex bank, std::uint32_t row = 0,
                             std::uint32_t column = 0) const;

  // The load counts waiting and booked bursts. has_work() adds the bursts whose row is opening, and
  // occupancy() adds the held writes.
  std::size_t load(Direction direction) const {
    return queue_.waiting(direction) + (direction == booked_direction_ ? booked_.size() : 0);
  }
  bool has_work(Direction direction) const { return load(direction) + openers_[direction] != 0; }
  std::size_t occupancy(Direction direction) const {
    return load(direction) + (direction == writing ? held_.size() : 0);
  }
  std::size_t in_queue(Direction direction) const {
    return queue_.waiting(direction) + (direction == writing ? held_.size() : 0);
  }
  bool has_room(Direction direction) const { return occupancy(direction) < capacity_[direction]; }
  std::uint32_t take(Segment& segment, Tick at);
  bool admit_burst(const Segment& segment, Tick at);
  // These two look only at the segment's first `bursts` bursts.
  Bytes wanted_of(const Segment& segment, std::uint32_t bursts) const;
  bool covers_accesses(const Segment& segment, std::uint32_t bursts) const;
  bool admit_read(const Burst& read, Bytes wanted, Tick at);
  [[gnu::noinline]] bool admit_write(const Burst& write, Bytes wanted, Tick at);
  Slot enter(const Burst& burst, Bytes wanted, Tick at);
  void enlist(Slot slot, Tick at);
  [[gnu::noinline]] Slot find_unserved(const Burst& like, Direction direction) const;
  void release(Slot write);

  // The widest allowed gap between booked column commands, or 0 if batches are off.
  Tick batch_spacing() const;
  [[gnu::noinline]] std::uint32_t book_batch(const Segment& segment, Tick at);
  bool may_book(Direction direction) const;
  [[gnu::noinline]] bool book_waiting_hits();
  bool may_book_at(Tick at) const;
  void retire_booked(Tick until) {
    if (booked_.empty() || booked_.front() > until) return;
    Tick last = 0;
    while (!booked_.empty() && booked_.front() <= until) last = booked_.pop();
    if (device_.rules().shared_bus) device_.hold_row_bus(last + device_.rules().column_length);
  }
  [[gnu::noinline]] Plan around_booked(const Plan& command) const;

  // Returns no_row for a bank that is closed, or whose row must close before it serves again.
  std::uint32_t usable_row(BankIndex bank) const {
    return opening_.has(bank) ? queue_[banks_[bank].opener].row : queue_.served_row(bank);
  }

  void start_refresh(Tick at, Tick until);
  bool skip_refreshes(Tick until);
  void refresh_all_banks(Tick at);
  void refresh_bank(BankIndex bank, Tick at);

  const DramParams* params_;
  const AddressMap* map_;
  Locator locator_;
  std::uint32_t index_;
  std::vector<Served>* served_;
  const DramCommandLog* log_;
  Device device_;
  BurstQueue queue_;
  ChannelStats stats_;
  PinMonitor pins_;

  Tick now_ = 0;   // No command starts before this tick.
  Tick next_ = 0;  // when the plan is due, or must be made
  bool planned_ = false;
  Plan plan_;
  std::array<Priority, 4>
      bounds_{};  // Each of the first four steps has a bound on its best priority.
  Tick epoch_ = 0;
  bool is_in_order_;

  Bytes burst_size_, access_size_;
  std::array<std::size_t, 2> capacity_;
  std::size_t write_high_, write_low_;
  Direction direction_ = reading;
  std::uint64_t passed_ = 0;   // bursts served while the other direction waited
  bool starved_turn_ = false;  // Starvation forced this turn, so the watermarks do not end it.

  struct BankState {
    Slot opener = no_slot;
    bool is_fresh = false;     // The open row has served no burst yet.
    bool evicted = false;      // The row was closed to make way for another.
    std::uint32_t passed = 0;  // hits served while an older miss waited
    std::uint32_t refreshes_owed = 0;
  };
  std::vector<BankState> banks_;
  std::array<std::size_t, 2> openers_{};
  std::size_t bank_words_;
  BankSet open_;
  BankSet opening_;  // banks activated for a burst that is not yet served
  BankSet owing_;    // banks that owe a per-bank refresh
  std::uint64_t refreshes_owed_ = 0;
  Plan second_activate_;  // The `at` of this plan is the command's deadline.

  std::size_t unserved_ = 0;
  std::uint64_t writes_entered_ = 0;
  std::vector<Slot> held_;  // writes that wait for a read's data
  Fifo<Release> releases_;

  // These describe the column commands that batches booked ahead. Each command keeps its place in
  // the queue until its time.
  Tick batch_spacing_;
  Fifo<Tick> booked_;
  Direction booked_direction_ = reading;

  Tick refresh_interval_, refresh_due_;
  std::uint64_t refreshes_started_ = 0;  // This counts the refreshes of one rank.
};

template <class Visit>
void Channel::for_each_unserved(Visit visit) const {
  if (idle()) return;
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    for (const Direction direction : {reading, writing}) {
      for (Slot slot = queue_.list(bank, direction).head; slot != no_slot;
           slot = queue_[slot].next) {
        visit(queue_[slot].tag);
      }
    }
    if (opening_.has(bank)) visit(queue_[banks_[bank].opener].tag);
  }
  for (const Slot slot : held_) visit(queue_[slot].tag);
}

inline bool Channel::may_book(Direction direction) const {
  if (batch_spacing_ == 0 || !queue_.with_misses(direction).empty() || !opening_.empty() ||
      refreshes_owed_ != 0 || !held_.empty() ||
      (!booked_.empty() && booked_direction_ != direction)) {
    return false;
  }
  // While the other direction waits, a watermark could end this turn at any burst.
  return queue_.waiting(opposite(direction)) == 0 ||
         (starved_turn_ && direction_ == direction &&
          passed_ < params_->controller.starvation_limit);
}

inline Tick Channel::booked_vacancy() const {
  if (booked_.empty()) return never;
  const std::size_t excess = occupancy(booked_direction_) - capacity_[booked_direction_];
  return !has_room(booked_direction_) && excess < booked_.size() ? booked_[excess] : never;
}

}  // namespace millrace::dram
