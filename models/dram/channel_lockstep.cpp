// These functions let one channel represent a group of channels in lockstep.

#include <tuple>

#include "models/dram/channel.hpp"

namespace millrace::dram {

void Channel::copy_state(const Channel& other) {
  const std::uint32_t index = index_;
  const std::uint64_t decisions = stats_.decisions;
  *this = other;
  index_ = index;
  stats_.decisions = decisions;
}

std::size_t Channel::backlog(Tick at) const {
  std::size_t booked = booked_.size();
  for (std::size_t index = 0; index < booked_.size() && booked_[index] <= at; ++index) --booked;
  return unserved_ + booked;
}

bool Channel::has_same_rows(const Channel& other) const {
  if (open_.words != other.open_.words || refresh_due_ != other.refresh_due_ ||
      refreshes_owed_ + other.refreshes_owed_ != 0 || second_activate_.at != never ||
      other.second_activate_.at != never) {
    return false;
  }
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    if (usable_row(bank) != other.usable_row(bank)) return false;
  }
  return true;
}

bool Channel::has_same_state(const Channel& other, Tick at) const {
  const auto summary = [at](const Channel& channel) {
    return std::tuple(channel.unserved_, channel.opening_.words, channel.direction_,
                      channel.passed_, channel.starved_turn_, latest(channel.now_, at + 1));
  };
  const auto has_rare_work = [at](const Channel& channel) {
    return !channel.held_.empty() || channel.backlog(at) != channel.unserved_;
  };
  if (summary(*this) != summary(other) || has_rare_work(*this) || has_rare_work(other) ||
      !has_same_rows(other)) {
    return false;
  }
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    const BankState& own = banks_[bank];
    const BankState& others = other.banks_[bank];
    const bool same = open_.has(bank)
                          ? own.is_fresh == others.is_fresh && own.passed == others.passed
                          : own.evicted == others.evicted;
    if (!same || (opening_.has(bank) && !queue_.is_same(own.opener, other.queue_, others.opener))) {
      return false;
    }
  }
  return device_.has_same_constraints(other.device_, at) && queue_.has_same_bursts(other.queue_);
}

void Channel::add_constraints(const Channel& other, Tick at) {
  device_.add_constraints(other.device_);
  if (!other.booked_.empty() && device_.rules().shared_bus) {
    device_.hold_row_bus(other.booked_.back() + device_.rules().column_length);
  }
  replan_from(latest(other.now_, at + 1));
}

std::uint64_t Channel::skew(const Channel& other, Tick at) const {
  const auto ticks = static_cast<std::uint64_t>(device_.skew(other.device_, at));
  return ceil_div(ticks * params_->pseudo_channels,
                  static_cast<std::uint64_t>(to_ticks(params_->timing.burst)));
}

ChannelStats Channel::settled_stats(Tick at, const std::array<std::uint64_t, 2>& outside) const {
  ChannelStats settled = stats(at);
  for (const Direction direction : {reading, writing}) {
    settled.bursts[direction] += in_queue(direction) + openers_[direction] + outside[direction];
    settled.wanted += burst_size_ * outside[direction];
  }
  return settled;
}

}  // namespace millrace::dram
