#pragma once

#include <memory>
#include <optional>

#include "models/fabric/port_balancer.hpp"
#include "models/fabric/switch.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/kit/tlm/target_port.hpp"

namespace millrace {

// Joins requesters to memories by address. Data takes a cycle for each `width` bytes; a read
// request or a write response takes one. A socket has one request slot, so a machine whose reads
// should not wait behind its writes uses a crossbar for each.
class Crossbar : public sc_core::sc_module {
 public:
  struct Route {
    AddressRange range;  // the memory sees offsets into this
    // Ports of one memory, over which all requesters spread their packets. Without: a lane for each
    // requester.
    std::optional<std::size_t> shared_ports;
  };
  static constexpr Bytes port_interleave = 4_KiB;

  // `routes` are in the order of their addresses, and do not overlap.
  Crossbar(const sc_core::sc_module_name& name, const FabricParams& params, std::size_t requesters,
           std::vector<Route> routes);

  TargetSocket& input(std::size_t requester) { return inputs_.at(requester)->port.socket; }
  std::size_t output_count(std::size_t route) const {
    return first_output_.at(route + 1) - first_output_.at(route);
  }
  InitiatorSocket& output(std::size_t route, std::size_t port) {
    return outputs_.at(first_output_.at(route) + port)->port.socket;
  }

  // Latencies run from a request's offer until its response has crossed back.
  const Traffic& input_traffic(std::size_t requester) const {
    return inputs_.at(requester)->traffic;
  }
  const Traffic& output_traffic(std::size_t route, std::size_t port) const {
    return outputs_.at(first_output_.at(route) + port)->traffic;
  }

 private:
  struct Transaction {
    Payload* payload;
    std::size_t input;
    std::size_t output;
    Time offered;
  };
  struct Input {
    Input(Crossbar& crossbar, std::size_t index);
    TargetPort port;
    Traffic traffic;
    PortBalancer balancer;
  };
  struct Output {
    Output(Crossbar& crossbar, std::size_t index);
    InitiatorPort port;
    Traffic traffic;
    std::vector<std::size_t> awaited;
  };

  // Null if the address is unmapped.
  const Route* route_at(Address address) const;
  // Makes the address an offset into its memory. None unless one route holds all that it touches.
  std::optional<std::size_t> route_to_output(std::size_t input, Payload& payload) const;
  unsigned debug(std::size_t input, Payload& payload);
  bool take_request(std::size_t input, Payload& payload, Time offered);
  std::size_t balance(std::size_t input, const Payload& payload, std::size_t output);
  bool take_response(std::size_t output, const Payload& payload);
  void deliver_response(std::size_t id);
  Cycles beats_of(const Payload& payload, bool has_data) const {
    return has_data ? std::max(1_cycles, beats(length_of(payload), width_)) : 1_cycles;
  }

  Bytes width_;
  std::vector<Route> routes_;
  std::vector<std::size_t> first_output_;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::vector<std::unique_ptr<Output>> outputs_;
  Slots<Transaction> transactions_;
  Switch requests_;
  Switch responses_;
};

}  // namespace millrace
