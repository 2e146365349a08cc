#include "models/fabric/port_balancer.hpp"

#include <algorithm>

namespace millrace {

std::size_t PortBalancer::choose(const Payload& payload, Ports ports, std::size_t preferred) {
  const AddressRange range{address_of(payload), std::max(1_B, length_of(payload))};
  std::optional<std::size_t> output;
  if (!writes_.empty()) output = writes_.latest_overlapping(range, ports.first, ports.count);
  if (!output && payload.is_write() && !reads_.empty())
    output = reads_.latest_overlapping(range, ports.first, ports.count);
  if (!output) output = take_turn(ports, preferred, range.size);
  (payload.is_write() ? writes_ : reads_).add(payload, range, *output);
  return *output;
}

void PortBalancer::complete(const Payload& payload, Address address) {
  (payload.is_write() ? writes_ : reads_).remove(payload, address);
}

std::size_t PortBalancer::take_turn(Ports ports, std::size_t preferred, Bytes length) {
  auto& [sent, least, ports_at_least] = loads_.try_emplace(ports.first, ports.count).first->second;
  std::size_t port = preferred - ports.first;
  while (sent[port] >= least + length) {
    if (++port == ports.count) port = 0;
  }
  const bool was_least = sent[port] == least;
  sent[port] += length;
  if (was_least && --ports_at_least == 0) {
    least = std::ranges::min(sent);
    ports_at_least = std::ranges::count(sent, least);
  }
  return ports.first + port;
}

}  // namespace millrace
