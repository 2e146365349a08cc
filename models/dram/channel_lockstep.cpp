// These functions let one channel represent a group of channels in lockstep.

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

std::size_t Channel::differing_rows(const Channel& other) const {
  std::size_t count = 0;
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    if (queue_.served_row(bank) != other.queue_.served_row(bank)) ++count;
  }
  return count;
}

std::uint64_t Channel::skew(const Channel& other, Tick at) const {
  const auto ticks = static_cast<std::uint64_t>(device_.skew(other.device_, at));
  return ceil_div(ticks * params_->pseudo_channels,
                  static_cast<std::uint64_t>(to_ticks(params_->timing.burst)));
}

ChannelStats Channel::settled_stats(Tick at, const std::array<std::uint64_t, 2>& outside) const {
  ChannelStats settled = stats(at);
  for (const Direction direction : {reading, writing}) {
    const std::size_t queued =
        queue_.waiting(direction) + (direction == writing ? held_.size() : 0);
    settled.queued[direction] += at * static_cast<Tick>(queued);
    settled.bursts[direction] += queued + openers_[direction] + outside[direction];
    settled.wanted += burst_size_ * outside[direction];
  }
  return settled;
}

}  // namespace millrace::dram
