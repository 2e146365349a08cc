#include "models/fabric/port_balancer.hpp"

#include <algorithm>

namespace millrace {

std::size_t PortBalancer::choose(const Payload& payload, Ports ports, std::size_t preferred) {
  if (ports.count == 1) return preferred;
  const AddressRange range{address_of(payload), std::max(1_B, length_of(payload))};
  const InFlight* leader = latest_overlapping(writes_, ports, range);
  if (leader == nullptr && payload.is_write()) leader = latest_overlapping(reads_, ports, range);
  const std::size_t output =
      leader != nullptr ? leader->output : take_turn(ports, preferred, range.size);
  (payload.is_write() ? writes_ : reads_).push_back({&payload, range, output});
  return output;
}

void PortBalancer::complete(const Payload& payload) {
  std::vector<InFlight>& packets = payload.is_write() ? writes_ : reads_;
  const auto found = std::ranges::find(packets, &payload, &InFlight::payload);
  if (found != packets.end()) packets.erase(found);
}

const PortBalancer::InFlight* PortBalancer::latest_overlapping(const std::vector<InFlight>& packets,
                                                               Ports ports, AddressRange range) {
  const auto found = std::find_if(packets.rbegin(), packets.rend(), [&](const InFlight& packet) {
    return packet.range.overlaps(range) && packet.output >= ports.first &&
           packet.output < ports.first + ports.count;
  });
  return found == packets.rend() ? nullptr : &*found;
}

std::size_t PortBalancer::take_turn(Ports ports, std::size_t preferred, Bytes length) {
  std::vector<Bytes>& sent = sent_.try_emplace(ports.first, ports.count).first->second;
  const Bytes too_much = std::ranges::min(sent) + length;
  std::size_t port = preferred - ports.first;
  while (sent[port] >= too_much) port = (port + 1) % ports.count;
  sent[port] += length;
  return ports.first + port;
}

}  // namespace millrace
