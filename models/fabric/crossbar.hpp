#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "models/fabric/fabric.hpp"
#include "models/fabric/port_balancer.hpp"
#include "models/fabric/switch.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/kit/tlm/target_port.hpp"

namespace millrace {

// Joins requesters to memories by address. Data takes a cycle for each `width` bytes; a read
// request or a write response takes one. A socket has one request slot, so a machine whose reads
// should not wait behind its writes uses a crossbar for each. A multicast enters once and leaves by
// several outputs, and only the last of their responses crosses back.
class Crossbar : public sc_core::sc_module {
 public:
  // A range of addresses that leads to one memory, which is the endpoint of the same number.
  struct Route {
    AddressRange range;  // the memory sees offsets into this
    // All requesters spread their packets over this many ports of the memory. Without a number,
    // each requester has a lane of its own.
    std::optional<std::size_t> shared_ports;
  };
  static constexpr Bytes port_interleave = 4_KiB;

  // `routes` are in the order of their addresses, and do not overlap.
  Crossbar(const sc_core::sc_module_name& name, const FabricParams& params, std::size_t requesters,
           const std::vector<Route>& routes);
  // A layout can also interleave a range over several endpoints. A request must stay in one stripe.
  Crossbar(const sc_core::sc_module_name& name, const FabricParams& params,
           const FabricLayout& layout);

  TargetSocket& input(std::size_t requester) { return inputs_.at(requester)->port.socket; }
  std::size_t output_count(std::size_t endpoint) const {
    return first_output_.at(endpoint + 1) - first_output_.at(endpoint);
  }
  InitiatorSocket& output(std::size_t endpoint, std::size_t port) {
    return outputs_.at(first_output_.at(endpoint) + port)->port.socket;
  }

  // Latencies run from a request's offer until its response has crossed back.
  const Traffic& input_traffic(std::size_t requester) const {
    return inputs_.at(requester)->traffic;
  }
  const Traffic& output_traffic(std::size_t endpoint, std::size_t port) const {
    return outputs_.at(first_output_.at(endpoint) + port)->traffic;
  }

 private:
  // A transaction that leaves by no output of its own has one of these in its place.
  static constexpr std::size_t refused = SIZE_MAX, copied = SIZE_MAX - 1;

  struct Transaction {
    Payload* payload;
    std::size_t input;
    std::size_t output;
    Time offered;
    Address address;
    bool is_balanced = false;            // The balancer chose its output, at that address.
    std::optional<std::size_t> copy_of;  // This indexes `multicasts_`.
  };
  struct OpenMulticast {
    std::size_t transaction;
    std::size_t undelivered, unanswered;  // These count its copies.
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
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
    Fifo<std::size_t> awaited;  // the transactions whose responses are still to come
  };

  // The output that an address asks for, before any balancing.
  std::size_t preferred_output(std::size_t input, const AddressDecoder::Location& location) const;
  unsigned debug(std::size_t input, Payload& payload);
  bool take_request(std::size_t input, Payload& payload, Time offered);
  void take_multicast(std::size_t input, Payload& payload, Time offered);
  std::optional<AddressDecoder::Location> locate(const Payload& payload, Address address) const;
  void refuse(std::size_t input, Payload& payload, tlm::tlm_response_status status);
  // Chooses the output of a request, and returns its transaction.
  std::size_t open(std::size_t input, Payload& payload, const AddressDecoder::Location& location,
                   Time offered);
  void deliver_request(std::size_t output, std::size_t id);
  bool take_response(std::size_t output, const Payload& payload);
  void take_response_to_copy(std::size_t id);
  // Counts a transaction at its output, and forgets it.
  Transaction close(std::size_t id);
  void deliver_response(std::size_t id);
  Cycles beats_of(const Payload& payload, bool has_data) const {
    return has_data ? std::max(1_cycles, beats(length_of(payload), width_)) : 1_cycles;
  }

  Bytes width_;
  bool has_multicast_;
  AddressDecoder decoder_;
  std::vector<std::optional<std::size_t>> shared_ports_;  // for each endpoint
  std::vector<std::size_t> first_output_;  // for each endpoint, and then the number of outputs
  std::vector<std::unique_ptr<Input>> inputs_;
  std::vector<std::unique_ptr<Output>> outputs_;
  Slots<Transaction> transactions_;
  Slots<OpenMulticast> multicasts_;
  PacketPool copies_;
  Switch requests_;
  Switch responses_;
};

}  // namespace millrace
