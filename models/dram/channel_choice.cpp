#include <algorithm>
#include <bit>

#include "models/dram/channel.hpp"

namespace millrace::dram {
namespace {

template <class Visit>
void for_each_bank(std::size_t word, std::uint64_t members, Visit visit) {
  for (; members != 0; members &= members - 1) {
    visit(static_cast<BankIndex>(word * BankSet::word_bits + std::countr_zero(members)));
  }
}

}  // namespace

// Finds the command that can start first. Among equals the most urgent wins, then the oldest
// burst's. All of that is packed into one integer, so that comparing takes no branch.
class Channel::Contest {
 public:
  explicit Contest(const Channel& channel)
      : channel_(channel),
        device_(channel.device_),
        row_floor_(std::max(channel.now_, device_.row_bus_free())),
        column_floor_(std::max(channel.now_, device_.column_bus_free())),
        hit_urgency_(device_.rules().shared_bus ? ordinary : before_row_commands) {}

  void opened_column(BankIndex bank) {
    const Burst& burst = channel_.queue_[channel_.banks_[bank].opener];
    enter(column_time(bank, burst.direction), opened, burst.age, Step::opened_column, bank);
  }
  void hit_column(BankIndex bank) {
    enter(column_time(bank, channel_.direction_), hit_urgency_, age_of(waiting(bank).hit),
          Step::hit_column, bank);
  }
  void precharge(BankIndex bank) {
    enter(precharge_time(bank), ordinary, age_of(waiting(bank).miss), Step::precharge, bank);
  }
  void activate(BankIndex bank) {
    enter(rising_edge(std::max(row_floor_, device_.earliest_activate(bank))), ordinary,
          age_of(waiting(bank).miss), Step::activate, bank);
  }
  void precharge_for_refresh(BankIndex bank) {
    enter(precharge_time(bank), refresh, 0, Step::precharge, bank);
  }
  void refresh_bank(BankIndex bank) {
    enter(rising_edge(std::max(row_floor_, device_.earliest_bank_refresh(bank))), refresh, 0,
          Step::refresh_bank, bank);
  }

  Plan winner() const {
    if (best_ == nobody) return {};
    return {channel_.now_ + static_cast<Tick>(best_ >> delay_shift),
            static_cast<Step>((best_ >> step_shift) & 7U), static_cast<BankIndex>(best_ & 0xFFU)};
  }

 private:
  enum Urgency : std::uint8_t { opened, before_row_commands, refresh, ordinary };
  static constexpr unsigned step_shift = 8, age_shift = step_shift + 3;
  static constexpr unsigned urgency_shift = age_shift + BurstQueue::age_bits;
  static constexpr unsigned delay_shift = urgency_shift + 2;
  static constexpr std::uint64_t nobody = ~std::uint64_t{0};

  const BurstQueue::List& waiting(BankIndex bank) const {
    return channel_.queue_.list(bank, channel_.direction_);
  }
  std::uint64_t age_of(Slot slot) const { return channel_.queue_[slot].age; }
  Tick column_time(BankIndex bank, Direction direction) const {
    return rising_edge(std::max(column_floor_, device_.earliest_column(bank, direction)));
  }
  Tick precharge_time(BankIndex bank) const {
    return device_.precharge_edge(std::max(row_floor_, device_.earliest_precharge(bank)));
  }
  void enter(Tick at, Urgency urgency, std::uint64_t age, Step step, BankIndex bank) {
    best_ = std::min(best_, static_cast<std::uint64_t>(at - channel_.now_) << delay_shift |
                                std::uint64_t{urgency} << urgency_shift | age << age_shift |
                                static_cast<std::uint64_t>(step) << step_shift | bank);
  }

  const Channel& channel_;
  const Device& device_;
  Tick row_floor_, column_floor_;
  Urgency hit_urgency_;
  std::uint64_t best_ = nobody;
};

inline void Channel::enter_first_ready(Contest& contest) const {
  const bool may_activate = second_activate_.at == never;
  for (std::size_t word = 0; word < bank_words_; ++word) {
    const std::uint64_t misses = queue_.with_misses(direction_).words[word] & ~owing_.words[word];
    const std::uint64_t open = open_.words[word];
    const std::uint64_t opening = opening_.words[word];
    for_each_bank(word, opening, [&](BankIndex bank) { contest.opened_column(bank); });
    for_each_bank(word, queue_.with_hits(direction_).words[word],
                  [&](BankIndex bank) { contest.hit_column(bank); });
    for_each_bank(word, misses & open & ~opening, [&](BankIndex bank) { contest.precharge(bank); });
    for_each_bank(word, may_activate ? misses & ~open : 0,
                  [&](BankIndex bank) { contest.activate(bank); });
  }
}

// Column commands keep the order of arrival. The next burst's row may open meanwhile.
inline void Channel::enter_in_order(Contest& contest) const {
  if (!opening_.empty()) contest.opened_column(first_opened());
  const Slot oldest = queue_.oldest();
  if (oldest == no_slot) return;
  const BankIndex bank = queue_[oldest].bank;
  if (owing_.has(bank) || opening_.has(bank)) return;
  if (queue_.list(bank, direction_).hit == oldest) {
    if (opening_.empty()) contest.hit_column(bank);
  } else if (open_.has(bank)) {
    contest.precharge(bank);
  } else if (second_activate_.at == never) {
    contest.activate(bank);
  }
}

inline void Channel::enter_refreshes(Contest& contest) const {
  for (std::size_t word = 0; word < bank_words_; ++word) {
    for_each_bank(word, owing_.words[word] & ~opening_.words[word], [&](BankIndex bank) {
      if (open_.has(bank)) {
        contest.precharge_for_refresh(bank);
      } else if (second_activate_.at == never) {
        contest.refresh_bank(bank);
      }
    });
  }
}

Channel::Plan Channel::choose_command() const {
  Contest contest(*this);
  if (params_.controller.scheduler == DramPolicyParams::Scheduler::fr_fcfs) {
    enter_first_ready(contest);
  } else {
    enter_in_order(contest);
  }
  if (!owing_.empty()) enter_refreshes(contest);
  return contest.winner();
}

Channel::Plan Channel::choose_opened_column() const {
  Contest contest(*this);
  if (params_.controller.scheduler == DramPolicyParams::Scheduler::fcfs) {
    contest.opened_column(first_opened());
    return contest.winner();
  }
  for (std::size_t word = 0; word < bank_words_; ++word) {
    for_each_bank(word, opening_.words[word], [&](BankIndex bank) { contest.opened_column(bank); });
  }
  return contest.winner();
}

BankIndex Channel::first_opened() const {
  std::uint64_t first = ~std::uint64_t{0};
  for (std::size_t word = 0; word < bank_words_; ++word) {
    for_each_bank(word, opening_.words[word], [&](BankIndex bank) {
      first = std::min(first, std::uint64_t{queue_[banks_[bank].opener].age} << 32U | bank);
    });
  }
  return static_cast<BankIndex>(first);
}

// The second half of an activate takes a cycle that nothing else wants, until its deadline.
Channel::Plan Channel::with_second_activate(const Plan& command) const {
  const TimingRules& rules = device_.rules();
  const Tick at = rising_edge(std::max(now_, device_.row_bus_free()));
  const Tick sync = device_.needs_clock_sync(command.at) ? ticks_per_cycle : 0;
  const Tick length =
      command.step == Step::precharge ? rules.precharge_length : sync + rules.column_length;
  const bool can_wait = booked_.empty() && rising_edge(at + length) <= second_activate_.at;
  return command.at <= at && can_wait ? command
                                      : Plan{at, Step::second_activate, second_activate_.bank};
}

}  // namespace millrace::dram
