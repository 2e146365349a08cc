#include "models/dram/service_channels.hpp"

#include <algorithm>
#include <utility>

namespace millrace::dram {

ServiceChannels::ServiceChannels(DramSystem& system)
    : system_(system), latest_packets_(system.params().channels) {
  for (std::size_t index = 0; index < system.params().channels; ++index)
    admissions_.emplace_back(system.channel(index), system.params());
}

Lockstep::Reception ServiceChannels::offer(const Lockstep::Packet& packet, const Service& service,
                                           Tick at) {
  if (packet.tag >= packets_.size()) packets_.resize(packet.tag + 1);
  packets_[packet.tag] = {system_.burst_count(packet.range)};
  ++serial_;
  Lockstep::Reception reception;
  system_.split(packet.range, packet.direction, packet.tag,
                [&](std::uint32_t channel, const Segment& segment) {
                  const bool had_work =
                      admissions_[channel].offer(service, packet.port, segment, at);
                  if (std::exchange(latest_packets_[channel], serial_) == serial_) return;
                  ++reception.channels;
                  reception.met_others |= had_work;
                });
  return reception;
}

Tick ServiceChannels::advance(Tick until) {
  Tick earliest = never;
  for (ServiceAdmission& admission : admissions_) {
    if (admission.idle()) continue;
    admission.advance(until);
    if (!admission.idle()) earliest = std::min(earliest, admission.earliest_data_end());
  }
  return earliest;
}

}  // namespace millrace::dram
