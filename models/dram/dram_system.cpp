#include "models/dram/dram_system.hpp"

#include <bit>

namespace millrace {
namespace {

DramParams checked(DramParams params) {
  params.check();
  return params;
}

}  // namespace

DramSystem::DramSystem(const DramParams& params)
    : params_(checked(params)),
      map_(params_),
      clock_(params_.clock()),
      latency_(to_time(params_.controller.latency, clock_)),
      burst_bits_(static_cast<unsigned>(std::countr_zero(params_.burst_size().count()))),
      access_bursts_(params_.access_size().count() >> burst_bits_) {
  channels_.reserve(params_.channels);
  for (std::uint32_t index = 0; index < params_.channels; ++index) {
    channels_.emplace_back(params_, map_, index, served_, log_, pin_time_);
    representatives_.push_back(index);
    offsets_.push_back({.channels = 0});
  }
}

void DramSystem::log_commands(DramCommandLog log) {
  log_ = nullptr;
  if (!log) return;
  log_ = [this, log = std::move(log)](DramCommand command) {
    const std::uint32_t representative = command.channel;
    for (command.channel = 0; command.channel < channels_.size(); ++command.channel) {
      if (representatives_[command.channel] == representative) log(command);
    }
  };
}

dram::ChannelStats DramSystem::stats_of(std::size_t index, Time end) const {
  dram::ChannelStats stats = channels_[representatives_[index]].stats(edge_from(end));
  stats.merge(offsets_[index]);
  stats.decisions = channels_[index].decisions();
  return stats;
}

dram::ChannelStats DramSystem::total(Time end) const {
  dram::ChannelStats sum{.channels = 0};
  for (std::size_t index = 0; index < channels_.size(); ++index) sum.merge(stats_of(index, end));
  return sum;
}

std::vector<Counters> DramSystem::channel_counters(Time end) const {
  std::vector<Counters> all;
  all.reserve(channels_.size());
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    all.push_back(read_counters(dram::ChannelRun{stats_of(index, end), params_, end}));
  }
  return all;
}

}  // namespace millrace
