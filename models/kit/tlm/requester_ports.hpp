#pragma once

#include <array>
#include <memory>
#include <optional>

#include "models/kit/tlm/initiator_port.hpp"

namespace millrace {

enum class Side { fabric, local };

// The ports of a unit that reads and writes across the fabric, and perhaps in a local memory. The
// unit must have room for a response before it sends the request. A packet that crosses the fabric
// waits here for its owner's caps, and is counted for its owner.
class RequesterPorts {
 public:
  // Addresses in `local` leave by the local sockets, as offsets. Without `local`, those sockets do
  // not exist. An error response throws.
  RequesterPorts(std::optional<AddressRange> local, std::function<void(const Payload&)> on_response,
                 std::function<void()> on_accepted = {});

  InitiatorSocket& socket(Side side, bool writes) { return port(side, writes).socket; }
  void send(Packet& request);
  // Sends a request across the fabric even if its address is local.
  void send_to_fabric(Packet& request) {
    if (request.ownership.owner != nullptr) [[unlikely]]
      return send_for_owner(request);
    port(Side::fabric, request.is_write()).send(request);
  }

 private:
  InitiatorPort& port(Side side, bool writes) {
    return *ports_.at((side == Side::local ? 2 : 0) + (writes ? 1 : 0));
  }

  void send_for_owner(Packet& request);

  std::optional<AddressRange> local_;
  std::array<std::unique_ptr<InitiatorPort>, 4> ports_;
  TimedQueue<Packet*> capped_{
      [this](Packet* request) { port(Side::fabric, request->is_write()).send(*request); }};
};

}  // namespace millrace
