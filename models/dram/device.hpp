#pragma once

#include <algorithm>
#include <vector>

#include "models/dram/timing_rules.hpp"

namespace millrace::dram {

using BankIndex = std::uint32_t;

// Tracks the timing constraints of one channel's banks and buses, as the earliest tick for each
// command. It chooses nothing: the scheduler asks what is allowed and reports what it issued.
class Device {
 public:
  explicit Device(const DramParams& params);

  const TimingRules& rules() const { return rules_; }
  Tick row_bus_free() const { return row_bus_free_; }
  Tick column_bus_free() const { return column_bus_free_; }

  // These ignore the command buses, which are the same for every bank.
  Tick earliest_activate(BankIndex index) const {
    const Bank& bank = banks_[index];
    return latest(bank.activate, groups_[bank.group].activate, ranks_[bank.rank].activate);
  }
  Tick earliest_precharge(BankIndex index) const {
    const Bank& bank = banks_[index];
    return latest(bank.precharge, ranks_[bank.rank].precharge);
  }
  Tick earliest_column(BankIndex index, Direction direction) const {
    const Bank& bank = banks_[index];
    return latest(bank.column[direction], groups_[bank.group].column[direction],
                  ranks_[bank.rank].column[direction]);
  }
  // No bank allows a column command before this tick.
  Tick earliest_column(Direction direction) const {
    Tick earliest = never;
    for (const Rank& rank : ranks_) earliest = std::min(earliest, rank.column[direction]);
    return earliest;
  }
  Tick earliest_bank_refresh(BankIndex index) const {
    return earliest_activate(index) + rules_.activate_to_refresh;
  }
  // The first tick from `tick` on at which a precharge can start.
  Tick precharge_edge(Tick tick) const {
    return rules_.precharge_length < ticks_per_cycle ? tick : rising_edge(tick);
  }
  bool needs_clock_sync(Tick at) const { return rules_.clock_sync && at >= data_clock_stops_; }
  // The most by which this device or `other` allows a command sooner than the other, from `from`
  // on.
  Tick skew(const Device& other, Tick from) const;
  // Whether both devices allow the same commands from `from` on, and go on doing so.
  bool has_same_constraints(const Device& other, Tick from) const;
  // Makes this device allow only what `other` allows too.
  void add_constraints(const Device& other);

  void activate(BankIndex index, Tick at);
  void precharge(BankIndex index, Tick at);
  // Records a read or write, and returns the end of its data.
  Tick column(BankIndex index, Direction direction, Tick at);
  // Records the precharge that follows a column command with auto-precharge. It needs no bus.
  void auto_precharge(BankIndex index);
  void refresh_bank(BankIndex index, Tick at);
  // These two issue their command at the first allowed tick from `from` on, and return that tick.
  Tick precharge_all(std::size_t rank, Tick from);
  Tick refresh_all(std::size_t rank, Tick from);

  void hold_row_bus(Tick until) {
    row_bus_free_ = latest(row_bus_free_, until);
    if (rules_.shared_bus) column_bus_free_ = latest(column_bus_free_, until);
  }

  // How often a data bus changed between reading and writing.
  std::uint64_t turnarounds() const { return turnarounds_; }

 private:
  struct Group {
    Tick activate = 0;
    TimingRules::ByDirection column{};
  };
  struct Bank : Group {
    Tick precharge = 0;
    std::uint16_t group, rank;
  };
  struct Rank : Group {
    Tick precharge = 0;
    Tick refresh = 0;
    std::array<Tick, 4> windows{};  // when each of the last four activates leaves the FAW
    std::uint32_t oldest_window = 0;
    std::uint32_t bus;
  };

  static void push(Tick& earliest, Tick to) { earliest = latest(earliest, to); }
  static void push(Group& level, Tick at, const TimingRules::ByDirection& distance) {
    push(level.column[reading], at + distance[reading]);
    push(level.column[writing], at + distance[writing]);
  }
  // Calls visit(own, others) for each pair of earliest ticks.
  template <class Self, class Visit>
  static void zip_constraints(Self& self, const Device& other, Visit visit);
  void hold_other_ranks(const Bank& bank, Direction direction, Tick at);

  TimingRules rules_;
  std::size_t ranks_per_bus_, banks_per_rank_;
  std::vector<Bank> banks_;
  std::vector<Group> groups_;
  std::vector<Rank> ranks_;
  Tick row_bus_free_ = 0, column_bus_free_ = 0;
  Tick data_clock_stops_ = 0;
  static constexpr std::uint32_t unused_bus = 2;
  std::vector<std::uint32_t> bus_directions_;
  std::uint64_t turnarounds_ = 0;
};

inline void Device::activate(BankIndex index, Tick at) {
  Bank& bank = banks_[index];
  Rank& rank = ranks_[bank.rank];
  bank.activate = at + rules_.activate_same_bank;
  bank.precharge = at + rules_.activate_to_precharge;
  bank.column = {at + rules_.activate_to_column[reading], at + rules_.activate_to_column[writing]};
  groups_[bank.group].activate = at + rules_.activate_same_group;
  rank.windows[rank.oldest_window] = at + rules_.four_activates;
  rank.oldest_window = (rank.oldest_window + 1) & 3U;
  rank.activate = latest(at + rules_.activate_same_rank, rank.windows[rank.oldest_window]);
  hold_row_bus(at + rules_.activate_length);
}

inline void Device::precharge(BankIndex index, Tick at) {
  Bank& bank = banks_[index];
  push(bank.activate, at + rules_.precharge_to_activate);
  ranks_[bank.rank].precharge = at + rules_.precharge_to_precharge;
  hold_row_bus(at + rules_.precharge_length);
}

inline Tick Device::column(BankIndex index, Direction direction, Tick at) {
  Bank& bank = banks_[index];
  Rank& rank = ranks_[bank.rank];
  push(bank.precharge, at + rules_.column_to_precharge[direction]);
  push(groups_[bank.group], at, rules_.column_same_group[direction]);
  push(rank, at, rules_.column_same_rank[direction]);
  if (ranks_per_bus_ > 1) hold_other_ranks(bank, direction, at);
  if (std::uint32_t& last = bus_directions_[rank.bus]; last != direction) {
    if (last != unused_bus) ++turnarounds_;
    last = direction;
  }
  column_bus_free_ = at + rules_.column_length;
  const Tick data_end = at + rules_.column_to_data_end[direction];
  push(data_clock_stops_, data_end + rules_.data_clock_tail);
  return data_end;
}

}  // namespace millrace::dram
