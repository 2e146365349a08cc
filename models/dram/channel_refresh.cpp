#include "models/dram/channel.hpp"

namespace millrace::dram {

void Channel::start_refresh(Tick at, Tick until) {
  if (skip_refreshes(until)) return;
  const bool per_bank = params_->controller.refresh == DramPolicyParams::Refresh::per_bank;
  const std::uint64_t banks = params_->banks_per_rank();
  forget_bounds();
  if (per_bank) {
    for (auto bank = refreshes_started_ % banks; bank < banks_.size(); bank += banks) {
      ++banks_[bank].refreshes_owed;
      ++refreshes_owed_;
      owing_.add(static_cast<BankIndex>(bank));
      queue_.serve_row(static_cast<BankIndex>(bank), no_row);
    }
  } else {
    refresh_all_banks(at);
  }
  ++refreshes_started_;
  refresh_due_ += refresh_interval_;
}

// An idle channel skips its refreshes up to `until`, but for the last round, since their only
// effect is to close rows.
bool Channel::skip_refreshes(Tick until) {
  if (!idle() || refreshes_owed_ != 0 || *log_) return false;
  const bool per_bank = params_->controller.refresh == DramPolicyParams::Refresh::per_bank;
  const std::uint64_t per_round = per_bank ? params_->banks_per_rank() : 1;
  const Tick round = refresh_interval_ * static_cast<Tick>(per_round);
  const Tick skipped = (until - refresh_due_) / round - (per_bank ? 1 : 0);
  if (skipped <= 0) return false;
  // A refresh that starts late may delay the next, so it is not skipped.
  for (BankIndex bank = 0; !per_bank && bank < banks_.size(); ++bank) {
    if (open_.has(bank) || device_.earliest_bank_refresh(bank) > refresh_due_) return false;
  }
  for (std::size_t word = 0; word < bank_words_; ++word) {
    BankSet::for_each(word, open_.words[word], [this](BankIndex bank) { close(bank); });
  }
  refresh_due_ += skipped * round;
  refreshes_started_ += static_cast<std::uint64_t>(skipped) * per_round;
  return true;
}

// Bursts whose rows are opening finish first. Nothing else is issued until every rank has had its
// refresh command.
void Channel::refresh_all_banks(Tick at) {
  retire_booked(never);
  if (second_activate_.at != never) {
    second_activate(rising_edge(std::max(at, device_.row_bus_free())));
  }
  while (!opening_.empty()) {
    const Plan column = choose_opened_column();
    issue_column(take_opened(column.bank), column.at);
  }
  const auto banks = static_cast<BankIndex>(params_->banks_per_rank());
  for (BankIndex rank = 0; rank < params_->ranks_per_channel(); ++rank) {
    bool any_open = false;
    for (BankIndex bank = rank * banks; bank < (rank + 1) * banks; ++bank) {
      if (open_.has(bank)) {
        any_open = true;
        close(bank);
      }
      banks_[bank].evicted = false;
    }
    if (any_open) {
      at = device_.precharge_all(rank, at);
      if (*log_) log(DramCommand::Kind::precharge_all, at, rank * banks);
    }
    at = device_.refresh_all(rank, at);
    if (*log_) log(DramCommand::Kind::refresh_all, at, rank * banks);
  }
  pins_.refreshes_until(at + device_.rules().refresh_to_activate);
  replan_from(at + 1);
}

void Channel::refresh_bank(BankIndex bank, Tick at) {
  device_.refresh_bank(bank, at);
  if (queue_.list(bank, direction_).head != no_slot) {
    pins_.refreshes_until(at + device_.rules().bank_refresh_to_activate);
  }
  if (*log_) log(DramCommand::Kind::refresh_bank, at, bank);
  banks_[bank].evicted = false;
  if (--banks_[bank].refreshes_owed == 0) owing_.remove(bank);
  --refreshes_owed_;
  forget_bounds();
}

ChannelStats Channel::stats(Tick end) const {
  ChannelStats stats = stats_;
  stats.turnarounds = device_.turnarounds();
  // A burst's time of entry was subtracted, and one that still waits has no time of leaving yet.
  for (const Direction direction : {reading, writing})
    stats.queued[direction] += end * static_cast<Tick>(in_queue(direction));
  const Tick since = end < refresh_due_ ? 0 : (end - refresh_due_) / refresh_interval_ + 1;
  stats.refreshes =
      (refreshes_started_ + static_cast<std::uint64_t>(since)) * params_->ranks_per_channel();
  return stats;
}

}  // namespace millrace::dram
