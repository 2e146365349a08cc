#pragma once

#include <algorithm>
#include <deque>

#include "models/fabric/fabric.hpp"
#include "models/fabric/noc/site_map.hpp"
#include "models/fabric/noc/tree_reservations.hpp"
#include "models/fabric/noc/write_order.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/kit/tlm/target_port.hpp"

namespace millrace {

// A mesh, a torus or a ring, with the interfaces that turn TLM requests into its packets and back.
// A request sends packets to each site that holds some of its bytes. Its memory gets the payload
// when the last has arrived, and the response comes back from all those sites in the same way.
class NetworkFabric : public sc_core::sc_module, public Fabric {
 public:
  // Throws std::invalid_argument for parameters or a layout that do not go together.
  NetworkFabric(const sc_core::sc_module_name& name, const FabricParams& params,
                FabricLayout layout);

  TargetSocket& input(std::size_t requester, bool writes) override {
    return entries_.at(2 * requester + (writes ? 1 : 0))->port.socket;
  }
  InitiatorSocket& output(std::size_t endpoint, std::size_t port, bool writes) override {
    return exits_.at(exit_of(endpoint, port, writes))->port.socket;
  }
  // With `layout.cached`, these two take each lane of the cache to its memory.
  TargetSocket& miss_input(std::size_t lane, bool writes) {
    return input(sites_.requesters() + lane, writes);
  }
  InitiatorSocket& miss_output(std::size_t lane, bool writes) {
    return output(sites_.behind_cache(), lane, writes);
  }

  PortTraffic input_traffic(std::size_t requester) const override {
    return {&requesters_.at(requester).traffic};
  }
  PortTraffic output_traffic(std::size_t endpoint, std::size_t port) const override {
    return {&output_traffic_.at(sites_.first_port(endpoint) + port)};
  }
  noc::NetworkStats stats() const;

 private:
  struct Transaction {
    Payload* payload;
    std::size_t entry;
    std::size_t network;
    Time offered;
    noc::NodeId origin;
    std::size_t awaited = 0;  // It counts packets on their way, there or back.
    // A multicast has none of these, but a transaction for each copy.
    std::size_t endpoint = 0, exit = 0;
    noc::SiteMap::Parts parts;
    noc::WriteOrder::Turn turn = 0;
    noc::NodeId arrived_at = 0;
    Time arrived;  // For a multicast, this is when it came in.
    std::optional<std::size_t> copy_of;
    // For a multicast, each node with a copy that is bound for it, in the order of the nodes.
    std::vector<std::pair<noc::NodeId, std::size_t>> copies;
    std::size_t unanswered = 0;
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  };
  struct Requester {
    Traffic traffic;
    noc::WriteOrder write_order;
    std::vector<std::shared_ptr<const noc::MulticastTree>> last_trees;  // Each network has one.
  };
  // A socket by which requests come in, and one by which they leave.
  struct Entry {
    Entry(NetworkFabric& fabric, std::size_t index);
    TargetPort port;
    std::size_t unsent = 0;
  };
  struct Exit {
    // The reads of one network, if the memory serves only a few at a time.
    struct Reads {
      std::size_t in_service = 0;
      Fifo<std::size_t> waiting;
      Backlog backlog;
    };

    Exit(NetworkFabric& fabric, std::size_t index);
    InitiatorPort port;
    Fifo<std::size_t> unaccepted, unanswered;
    std::size_t unsent = 0;
    std::size_t most_reads = 0;  // Only a socket for reads has a limit.
    std::vector<Reads> reads;
  };
  // One of the separate networks.
  struct Plane {
    Plane(NetworkFabric& fabric, std::size_t index);
    noc::Network network;
    noc::TreeReservations reservations;
    // The requests that wait for their memories, by node and class.
    std::vector<std::size_t> waiting;
  };

  void open_sockets();
  std::size_t exit_of(std::size_t endpoint, std::size_t port, bool writes) const {
    return 2 * (sites_.first_port(endpoint) + port) + (writes ? 1 : 0);
  }
  noc::MessageClass class_of(const Transaction& transaction) const;
  std::size_t exit_for(std::size_t entry, const AddressDecoder::Location& location) const {
    return 2 * sites_.port_for(entry / 2, location) + entry % 2;
  }
  unsigned debug(std::size_t entry, Payload& payload);

  bool take_request(std::size_t entry, Payload& payload, Time offered);
  tlm::tlm_response_status send_request(std::size_t entry, Payload& payload, Time offered);
  tlm::tlm_response_status send_multicast(std::size_t entry, Payload& payload, Time offered);
  std::shared_ptr<const noc::MulticastTree> tree_for(const Transaction& multicast);
  std::size_t open(std::size_t entry, Payload& payload, const AddressDecoder::Location& location,
                   std::size_t network, Time offered);
  // Calls visit(flits, bytes, is_last) for each packet that so much data makes.
  void for_each_packet(Bytes data, auto visit) const {
    const NetworkParams& network = params_.network;
    do {
      const Bytes bytes = network.max_packet == 0_B ? data : std::min(data, network.max_packet);
      const std::uint64_t flits = network.header_flits + beats(bytes, params_.width).count();
      data = data - bytes;
      visit(static_cast<std::uint32_t>(std::max<std::uint64_t>(1, flits)), bytes, data == 0_B);
    } while (data != 0_B);
  }
  void send_parts(std::size_t id, noc::MessageClass kind, std::size_t sender);

  noc::Cycle cycle() const { return params_.clock.edge_from(now()).count(); }
  void wake();
  void advance();
  void take_delivery(const noc::Delivery& delivery);
  void take_copies(std::size_t id, const noc::Delivery& delivery);
  void note_sent(std::size_t network, std::uint32_t sender, noc::MessageClass kind);
  void record(std::size_t id, const noc::Delivery& delivery) const;
  void record_multicast(std::size_t id, const noc::Delivery& delivery) const;

  void arrive(std::size_t id, noc::NodeId node);
  void queue_for_memory(std::size_t id);
  void serve_reads(Exit& exit, std::size_t network);
  void offer_to_memory(std::size_t id);
  void count_waiting(const Transaction& transaction, int change);
  void note_accepted(std::size_t exit);
  bool take_response(std::size_t exit, Payload& payload);
  void finish(std::size_t id, const noc::Delivery& delivery);
  void for_each_port(const Transaction& transaction, auto visit);

  FabricParams params_;
  noc::SiteMap sites_;
  std::vector<Requester> requesters_;  // The lanes of a cache follow the real ones.
  std::vector<std::unique_ptr<Entry>> entries_;
  std::vector<std::unique_ptr<Exit>> exits_;
  std::vector<Traffic> output_traffic_;
  std::deque<Plane> planes_;
  Slots<Transaction> transactions_;
  PacketPool copies_;
  LatencyHistogram packet_latency_;
  bool is_advancing_ = false;
  TimedEvent wakeup_{[this] { advance(); }};
};

}  // namespace millrace
