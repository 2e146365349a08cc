#include "models/dram/device.hpp"

#include <cstdlib>
#include <span>

namespace millrace::dram {

Device::Device(const DramParams& params)
    : rules_(params),
      ranks_per_bus_(params.ranks),
      banks_per_rank_(params.banks_per_rank()),
      banks_(params.banks_per_channel()),
      groups_(params.ranks_per_channel() * params.bank_groups),
      ranks_(params.ranks_per_channel()),
      bus_directions_(params.pseudo_channels, unused_bus) {
  for (std::size_t index = 0; index < banks_.size(); ++index) {
    banks_[index].group = static_cast<std::uint16_t>(index / params.banks_per_group);
    banks_[index].rank = static_cast<std::uint16_t>(index / banks_per_rank_);
  }
  for (std::size_t index = 0; index < ranks_.size(); ++index) {
    ranks_[index].bus = static_cast<std::uint32_t>(index / ranks_per_bus_);
  }
}

Tick Device::skew(const Device& other, Tick from) const {
  Tick most = 0;
  const auto compare = [&](Tick own, Tick others) {
    push(most, std::abs(latest(own, from) - latest(others, from)));
  };
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    compare(earliest_activate(bank), other.earliest_activate(bank));
    compare(earliest_precharge(bank), other.earliest_precharge(bank));
    for (const Direction direction : {reading, writing}) {
      compare(earliest_column(bank, direction), other.earliest_column(bank, direction));
    }
  }
  if (rules_.clock_sync) compare(data_clock_stops_, other.data_clock_stops_);
  return most;
}

template <class Self, class Visit>
void Device::zip_constraints(Self& self, const Device& other, Visit visit) {
  const auto visit_level = [&](auto& own, const Group& others) {
    visit(own.activate, others.activate);
    visit(own.column[reading], others.column[reading]);
    visit(own.column[writing], others.column[writing]);
  };
  for (std::size_t index = 0; index < self.banks_.size(); ++index) {
    visit_level(self.banks_[index], other.banks_[index]);
    visit(self.banks_[index].precharge, other.banks_[index].precharge);
  }
  for (std::size_t index = 0; index < self.groups_.size(); ++index) {
    visit_level(self.groups_[index], other.groups_[index]);
  }
  for (std::size_t index = 0; index < self.ranks_.size(); ++index) {
    auto& own = self.ranks_[index];
    const Rank& others = other.ranks_[index];
    visit_level(own, others);
    visit(own.precharge, others.precharge);
    visit(own.refresh, others.refresh);
    for (std::uint32_t age = 0; age < own.windows.size(); ++age) {
      visit(own.windows[(own.oldest_window + age) & 3U],
            others.windows[(others.oldest_window + age) & 3U]);
    }
  }
  visit(self.row_bus_free_, other.row_bus_free_);
  visit(self.column_bus_free_, other.column_bus_free_);
}

bool Device::has_same_constraints(const Device& other, Tick from) const {
  // A refresh counts from the tick at which an activate was allowed, which may have passed.
  from -= latest(0, rules_.activate_to_refresh);
  bool same = bus_directions_ == other.bus_directions_;
  const auto compare = [&](Tick own, Tick others) {
    same &= latest(own, from) == latest(others, from);
  };
  zip_constraints(*this, other, compare);
  if (rules_.clock_sync) compare(data_clock_stops_, other.data_clock_stops_);
  return same;
}

void Device::add_constraints(const Device& other) {
  zip_constraints(*this, other, [](Tick& own, Tick others) { push(own, others); });
  data_clock_stops_ = std::min(data_clock_stops_, other.data_clock_stops_);
}

void Device::auto_precharge(BankIndex index) {
  Bank& bank = banks_[index];
  push(bank.activate, bank.precharge + rules_.precharge_to_activate);
}

void Device::hold_other_ranks(const Bank& bank, Direction direction, Tick at) {
  const std::size_t first = ranks_[bank.rank].bus * ranks_per_bus_;
  for (std::size_t other = first; other < first + ranks_per_bus_; ++other) {
    if (other != bank.rank) push(ranks_[other], at, rules_.column_other_rank[direction]);
  }
}

void Device::refresh_bank(BankIndex index, Tick at) {
  Bank& bank = banks_[index];
  bank.activate = at + rules_.bank_refresh_to_activate;
  push(ranks_[bank.rank].activate, at + rules_.bank_refresh_to_other_bank);
  hold_row_bus(at + rules_.refresh_length);
}

Tick Device::precharge_all(std::size_t rank, Tick from) {
  Tick at = std::max({from, row_bus_free_, ranks_[rank].precharge});
  for (const Bank& bank : std::span(banks_).subspan(rank * banks_per_rank_, banks_per_rank_)) {
    push(at, bank.precharge);
  }
  at = precharge_edge(at);
  ranks_[rank].precharge = at + rules_.precharge_to_precharge;
  ranks_[rank].refresh = at + rules_.precharge_all_to_refresh;
  hold_row_bus(at + rules_.precharge_length);
  return at;
}

Tick Device::refresh_all(std::size_t rank, Tick from) {
  const auto banks = std::span(banks_).subspan(rank * banks_per_rank_, banks_per_rank_);
  Tick at = std::max({from, row_bus_free_, ranks_[rank].refresh});
  for (const Bank& bank : banks) push(at, bank.activate + rules_.activate_to_refresh);
  at = rising_edge(at);
  for (Bank& bank : banks) bank.activate = at + rules_.refresh_to_activate;
  hold_row_bus(at + rules_.refresh_length);
  return at;
}

}  // namespace millrace::dram
