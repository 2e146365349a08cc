#pragma once

#include <algorithm>
#include <bit>

#include "models/dram/channel.hpp"

namespace millrace::dram {

// The scheduler's pick logic. It orders the candidate commands by earliest start, then by urgency,
// then by the age of their bursts. All of that is packed into one integer, the priority, so that
// comparing takes no branch.
//
// While a command waits, its priority only gets worse. So the channel keeps the best priority of
// each kind of command as a bound, and searches a kind again only when that bound could win and is
// out of date.
class Channel::Picker {
 public:
  static constexpr Priority no_command = ~Priority{0};
  // Priorities count time from an epoch, which must not lag further than this.
  static constexpr Tick longest_epoch = Tick{1} << 19U;

  explicit Picker(const Channel& channel)
      : channel_(channel), device_(channel.device_), queue_(channel.queue_) {}

  // The bank must have a command of this kind waiting.
  template <Step step>
  Priority priority(BankIndex bank) const {
    if constexpr (step == Step::opened_column) {
      const Burst& burst = queue_[channel_.banks_[bank].opener];
      return pack(column_time(bank, burst.direction), opened, burst.age, step, bank);
    } else if constexpr (step == Step::hit_column) {
      return pack(column_time(bank, channel_.direction_), hit_urgency(),
                  queue_[waiting(bank).hit].age, step, bank);
    } else {
      const Tick at = step == Step::precharge ? precharge_time(bank)
                                              : row_time(device_.earliest_activate(bank));
      return pack(at, ordinary, queue_[waiting(bank).miss].age, step, bank);
    }
  }
  Priority precharge_for_refresh(BankIndex bank) const {
    return pack(precharge_time(bank), refresh, 0, Step::precharge, bank);
  }
  Priority refresh_bank(BankIndex bank) const {
    return pack(row_time(device_.earliest_bank_refresh(bank)), refresh, 0, Step::refresh_bank,
                bank);
  }

  // Returns the best priority of this kind of command. `bound` must be no worse than that.
  template <Step step>
  Priority best(Priority bound) const {
    const auto bank = static_cast<BankIndex>(bound & bank_mask);
    if (bound != 0 && is_waiting<step>(bank) && priority<step>(bank) == bound) return bound;
    if constexpr (step == Step::hit_column) {
      return best_hit();
    } else {
      Priority found = no_command;
      for (std::size_t word = 0; word < channel_.bank_words_; ++word) {
        BankSet::for_each(word, members<step>(word),
                          [&](BankIndex each) { found = std::min(found, priority<step>(each)); });
      }
      return found;
    }
  }

  Plan plan_of(Priority priority) const {
    if (priority == no_command) return {};
    return {channel_.epoch_ + static_cast<Tick>(priority >> time_shift),
            static_cast<Step>((priority >> step_shift) & 7U),
            static_cast<BankIndex>(priority & bank_mask)};
  }

 private:
  // No urgency is 0, so a priority of 0 can stand for a forgotten bound.
  enum Urgency : std::uint8_t { opened = 1, before_row_commands, refresh, ordinary };
  static constexpr Priority bank_mask = DramParams::most_banks_per_channel - 1;
  static constexpr unsigned step_shift = 8, age_shift = step_shift + 3;
  static constexpr unsigned urgency_shift = age_shift + BurstQueue::age_bits;
  static constexpr unsigned time_shift = urgency_shift + 3;

  template <Step step>
  std::uint64_t members(std::size_t word) const {
    const std::uint64_t opening = channel_.opening_.words[word];
    if constexpr (step == Step::opened_column) return opening;
    const std::uint64_t open = channel_.open_.words[word];
    return queue_.with_misses(channel_.direction_).words[word] & ~channel_.owing_.words[word] &
           (step == Step::precharge ? open & ~opening : ~open);
  }
  template <Step step>
  bool is_waiting(BankIndex bank) const {
    if constexpr (step == Step::hit_column) return waiting(bank).hit != no_slot;
    return (members<step>(bank / BankSet::word_bits) & BankSet::bit(bank)) != 0;
  }

  // The search stops at the first hit that can start as early as any bank allows, since no younger
  // hit can beat it.
  Priority best_hit() const {
    const Direction direction = channel_.direction_;
    const BanksByAge& hits = queue_.with_hits(direction);
    if (hits.size() == 0) return no_command;
    const Tick floor = rising_edge(latest(column_floor(), device_.earliest_column(direction)));
    Priority found = no_command;
    for (std::size_t index = 0; index < hits.size(); ++index) {
      const auto [age, bank] = hits[index];
      const Tick at = rising_edge(latest(floor, device_.earliest_column(bank, direction)));
      const Priority priority = pack(at, hit_urgency(), age, Step::hit_column, bank);
      if (at == floor) return priority;
      found = std::min(found, priority);
    }
    return found;
  }

  const BurstQueue::List& waiting(BankIndex bank) const {
    return queue_.list(bank, channel_.direction_);
  }
  Urgency hit_urgency() const {
    return device_.rules().shared_bus ? ordinary : before_row_commands;
  }
  Tick column_floor() const { return latest(channel_.now_, device_.column_bus_free()); }
  Tick row_floor() const { return latest(channel_.now_, device_.row_bus_free()); }
  Tick column_time(BankIndex bank, Direction direction) const {
    return rising_edge(latest(column_floor(), device_.earliest_column(bank, direction)));
  }
  Tick row_time(Tick earliest) const { return rising_edge(latest(row_floor(), earliest)); }
  Tick precharge_time(BankIndex bank) const {
    return device_.precharge_edge(latest(row_floor(), device_.earliest_precharge(bank)));
  }
  Priority pack(Tick at, Urgency urgency, std::uint64_t age, Step step, BankIndex bank) const {
    return static_cast<Priority>(at - channel_.epoch_) << time_shift |
           Priority{urgency} << urgency_shift | age << age_shift |
           static_cast<Priority>(step) << step_shift | bank;
  }

  const Channel& channel_;
  const Device& device_;
  const BurstQueue& queue_;
};

template <Channel::Step step>
void Channel::add_candidate(BankIndex bank) {
  if (bound(step) != 0) set_bound(step, std::min(bound(step), Picker(*this).priority<step>(bank)));
}

inline void Channel::add_miss_candidate(BankIndex bank) {
  if (queue_.list(bank, direction_).miss == no_slot || opening_.has(bank)) return;
  open_.has(bank) ? add_candidate<Step::precharge>(bank) : add_candidate<Step::activate>(bank);
}

inline void Channel::turn_to(Direction direction) {
  if (std::exchange(direction_, direction) == direction) return;
  set_bound(Step::hit_column, queue_.with_hits(direction).size() == 0 ? Picker::no_command : 0);
  const Priority for_rows = queue_.with_misses(direction).empty() ? Picker::no_command : 0;
  set_bound(Step::precharge, for_rows);
  set_bound(Step::activate, for_rows);
}

inline void Channel::renew_epoch() {
  if (now_ - epoch_ < Picker::longest_epoch) return;
  epoch_ = now_;
  forget_bounds();
}

template <Channel::Step step>
void Channel::pick_among(Priority& winner) {
  if (bound(step) >= winner) return;
  set_bound(step, Picker(*this).best<step>(bound(step)));
  winner = std::min(winner, bound(step));
}

inline Channel::Plan Channel::choose_command() {
  renew_epoch();
  Priority winner = Picker::no_command;
  if (is_in_order_) {
    winner = best_in_order();
  } else {
    pick_among<Step::hit_column>(winner);
    pick_among<Step::opened_column>(winner);
    pick_among<Step::precharge>(winner);
    if (second_activate_.at == never) pick_among<Step::activate>(winner);
  }
  if (refreshes_owed_ != 0) winner = std::min(winner, best_for_refresh());
  return Picker(*this).plan_of(winner);
}

}  // namespace millrace::dram
