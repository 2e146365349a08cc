#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>

#include "models/fabric/fabric.hpp"
#include "models/fabric/noc/tree_reservations.hpp"
#include "models/fabric/noc/write_order.hpp"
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
    return input(layout_.requesters + lane, writes);
  }
  InitiatorSocket& miss_output(std::size_t lane, bool writes) {
    return output(decoder_.endpoint_count(), lane, writes);
  }

  PortTraffic input_traffic(std::size_t requester) const override {
    return {&requesters_.at(requester).traffic};
  }
  PortTraffic output_traffic(std::size_t endpoint, std::size_t port) const override {
    return {&output_traffic_.at(first_port_.at(endpoint) + port)};
  }
  noc::NetworkStats stats() const;

 private:
  // The bytes of a request that one site holds.
  struct Part {
    std::size_t site;
    Bytes bytes;
  };
  struct Transaction {
    Payload* payload;
    std::size_t entry;
    std::size_t network;
    Time offered;
    noc::NodeId origin;
    std::size_t awaited = 0;  // It counts packets on their way, there or back.
    // A multicast has none of these, but a transaction for each copy.
    std::size_t endpoint = 0, exit = 0;
    boost::container::small_vector<Part, 2> parts;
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

  void place_on_nodes();
  void open_sockets();
  std::size_t exit_of(std::size_t endpoint, std::size_t port, bool writes) const {
    return 2 * (first_port_.at(endpoint) + port) + (writes ? 1 : 0);
  }
  bool is_miss(std::size_t entry) const { return entry / 2 >= layout_.requesters; }
  noc::MessageClass class_of(const Transaction& transaction) const;
  std::optional<AddressDecoder::Location> locate(std::size_t entry, Address address,
                                                 Bytes extent) const;
  std::size_t exit_for(std::size_t entry, const AddressDecoder::Location& location) const;
  unsigned debug(std::size_t entry, Payload& payload);

  bool take_request(std::size_t entry, Payload& payload, Time offered);
  tlm::tlm_response_status send_request(std::size_t entry, Payload& payload, Time offered);
  tlm::tlm_response_status send_multicast(std::size_t entry, Payload& payload, Time offered);
  std::shared_ptr<const noc::MulticastTree> tree_for(const Transaction& multicast);
  std::size_t open(std::size_t entry, Payload& payload, const AddressDecoder::Location& location,
                   std::size_t network, Time offered);
  void divide_among_sites(Transaction& transaction) const;
  void for_each_packet(Bytes data, auto visit) const;
  void send_parts(std::size_t id, noc::MessageClass kind, std::size_t sender);

  noc::Cycle cycle() const { return params_.clock.edge_from(now()).count(); }
  void wake();
  void advance();
  void take_delivery(const noc::Delivery& delivery);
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
  FabricLayout layout_;  // The memory behind a cache is one more endpoint.
  AddressDecoder decoder_;
  noc::Grid grid_;
  std::vector<std::size_t>
      first_port_;                     // Each endpoint has one, and then comes the number of ports.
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
