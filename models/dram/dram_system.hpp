#pragma once

#include <algorithm>
#include <vector>

#include "models/dram/channel.hpp"

namespace millrace {

// All channels behind one address map. It needs no kernel; DramController and DramReplay drive it.
class DramSystem {
 public:
  // Throws a ParameterError unless `params` pass their check.
  explicit DramSystem(const DramParams& params);
  DramSystem(const DramSystem&) = delete;
  DramSystem& operator=(const DramSystem&) = delete;

  // Call this before the first request. A group's commands are logged for each of its channels.
  void log_commands(DramCommandLog log);

  const DramParams& params() const { return params_; }
  const AddressMap& map() const { return map_; }
  dram::Channel& channel(std::size_t index) { return channels_[index]; }
  // The bursts that the channels have served. The caller empties the list.
  std::vector<dram::Served>& served() { return served_; }

  // Widens a packet to whole accesses and calls take(segment) for each stripe that it touches.
  template <class Take>
  void cut(AddressRange packet, dram::Direction direction, std::uint32_t tag, Take take) const {
    auto [burst, end] = bursts_of(packet);
    const std::uint64_t stripe = map_.stripe();
    std::uint64_t stripe_end = end - burst == 1 ? end : burst - burst % stripe + stripe;
    for (; burst < end; burst = stripe_end, stripe_end += stripe) {
      const auto bursts = static_cast<std::uint32_t>(std::min(end, stripe_end) - burst);
      take(dram::Segment{packet, burst, bursts, tag, direction});
    }
  }
  // Works like cut(), but calls take(channel, segment).
  template <class Take>
  void split(AddressRange packet, dram::Direction direction, std::uint32_t tag, Take take) const {
    cut(packet, direction, tag, [&](dram::Segment&& segment) {
      const std::uint32_t channel =
          channels_.size() == 1 ? 0 : map_.locate(segment.first_burst).channel;
      take(channel, static_cast<dram::Segment&&>(segment));
    });
  }
  // Whether the packet covers the whole of every access that the segment touches.
  bool is_whole(const dram::Segment& segment) const {
    std::uint64_t first = segment.first_burst;
    std::uint64_t end = first + segment.bursts;
    widen(first, end);
    return segment.packet.contains(
        AddressRange{Address{first << burst_bits_}, Bytes{(end - first) << burst_bits_}});
  }
  std::uint32_t burst_count(AddressRange packet) const {
    const auto [first, end] = bursts_of(packet);
    return static_cast<std::uint32_t>(end - first);
  }

  // When a requester sees data that ends on the pins at `data_end`.
  Time response_time(dram::Tick data_end) const {
    return clock_.time_of(dram::to_cycles(data_end)) + latency_;
  }
  dram::Tick edge_from(Time time) const { return dram::to_ticks(clock_.edge_from(time)); }

  // The channel that is simulated in place of channel `index`. At first, each represents itself.
  std::uint32_t representative(std::size_t index) const { return representatives_[index]; }
  // From now on, channel `index` has the statistics of `representative`, plus `offset` and all its
  // earlier offsets.
  void set_representative(std::size_t index, std::uint32_t representative,
                          const dram::ChannelStats& offset = {.channels = 0}) {
    representatives_[index] = representative;
    offsets_[index].merge(offset);
  }

  const dram::PinTime& pin_time() const { return pin_time_; }

  // These return the statistics of a run that ended at `end`.
  dram::ChannelStats stats_of(std::size_t index, Time end) const;
  dram::ChannelStats total(Time end) const;
  Counters counters(Time end) const {
    return read_counters(dram::ChannelRun{total(end), params_, end});
  }
  std::vector<Counters> channel_counters(Time end) const;

 private:
  std::pair<std::uint64_t, std::uint64_t> bursts_of(AddressRange packet) const {
    std::uint64_t first = packet.begin.value() >> burst_bits_;
    std::uint64_t end = ((packet.end().value() - 1) >> burst_bits_) + 1;
    widen(first, end);
    return {first, end};
  }
  void widen(std::uint64_t& first_burst, std::uint64_t& end_burst) const {
    if (access_bursts_ == 1) return;
    first_burst -= first_burst % access_bursts_;
    end_burst = round_up(end_burst, access_bursts_);
  }

  DramParams params_;
  AddressMap map_;
  Clock clock_;
  Time latency_;
  unsigned burst_bits_;
  std::uint64_t access_bursts_;
  DramCommandLog log_;
  std::vector<dram::Served> served_;
  dram::PinTime pin_time_;
  std::vector<dram::Channel> channels_;
  std::vector<std::uint32_t> representatives_;
  std::vector<dram::ChannelStats> offsets_;
};

}  // namespace millrace
