#include "models/kit/tlm/requester_ports.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/tlm/owner.hpp"

namespace millrace {
namespace {

[[noreturn]] void refuse_straddling(const InitiatorPort& port) {
  throw std::runtime_error(std::string(port.name()) +
                           ": a packet crosses an end of the local addresses");
}

}  // namespace

RequesterPorts::RequesterPorts(std::optional<AddressRange> local,
                               std::function<void(const Payload&)> on_response,
                               std::function<void()> on_accepted)
    : local_(local) {
  const std::array names{"fabric_reads", "fabric_writes", "local_reads", "local_writes"};
  for (std::size_t i = 0; i < (local ? 4U : 2U); ++i) {
    const auto take = [this, i, on_response](const Payload& response) {
      if (!response.is_response_ok()) {
        throw std::runtime_error(std::string(ports_[i]->name()) + " got " +
                                 response.get_response_string());
      }
      if (const auto& packet = static_cast<const Packet&>(response);
          packet.ownership.owner != nullptr && i < 2) [[unlikely]] {
        packet.ownership.owner->traffic.of(packet.is_write())
            .complete(length_of(packet), now() - packet.issued);
      }
      on_response(response);
      return true;
    };
    ports_[i] =
        std::make_unique<InitiatorPort>(names[i], InitiatorPort::Handlers{take, on_accepted});
  }
}

void RequesterPorts::send(Packet& request) {
  const AddressRange range{address_of(request), length_of(request)};
  const bool is_local = local_ && local_->overlaps(range);
  if (is_local && !local_->contains(range)) [[unlikely]]
    refuse_straddling(port(Side::local, request.is_write()));
  if (!is_local) return send_to_fabric(request);
  request.set_address((address_of(request) - local_->begin).count());
  port(Side::local, request.is_write()).send(request);
}

// Requests for one address wait for the same caps, and so keep their order.
void RequesterPorts::send_for_owner(Packet& request) {
  Owner& owner = *request.ownership.owner;
  const Bytes length = length_of(request);
  request.issued = now();
  ++owner.traffic.of(request.is_write()).issued;
  Time release = owner.cap.reserve(now(), length);
  if (owner.dram.contains(address_of(request))) {
    owner.dram_bytes += length;
    release = std::max(release, owner.dram_cap.reserve(now(), length));
  }
  if (release == now()) return port(Side::fabric, request.is_write()).send(request);
  if (LatencyBreakdown* breakdown = request.link.breakdown)
    breakdown->queue(cause::bandwidth_cap, (release - now()).real(), Time{});
  capped_.push(release, &request);
}

}  // namespace millrace
