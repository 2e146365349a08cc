#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/address_decoder.hpp"
#include "models/fabric/fabric_params.hpp"
#include "models/fabric/noc/grid.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Says where on a network on chip one memory is. A memory of several slices or controllers has a
// node for each, and its addresses move from one to another in stripes.
struct MemorySites {
  std::vector<noc::NodeId> nodes;
  Bytes stripe;
  // Gives the place in `nodes` of the stripe with a number. Without it, they take stripes in turn.
  std::function<std::size_t(std::uint64_t)> site_of_stripe;
  // It serves so many reads at a time on each network, each until its reply has left. 0 is no
  // limit.
  std::size_t most_reads = 0;

  std::size_t site_of(Address address) const {
    if (nodes.size() == 1) return 0;
    const std::uint64_t number = address.value() / stripe.count();
    return site_of_stripe ? site_of_stripe(number) : number % nodes.size();
  }
};

// Says what a fabric joins: requesters on one side, and on the other the endpoints of the routes.
struct FabricLayout {
  std::size_t requesters = 0;
  std::vector<AddressDecoder::Route> routes;
  // For each endpoint, the number of ports over which all requesters spread their packets. Without
  // a number, the endpoint has a port for each requester, called its lane.
  std::vector<std::optional<std::size_t>> shared_ports;

  // A network also needs the node of each requester and the sites of each endpoint. Where these are
  // empty, it puts the requesters and then the endpoints on its nodes in order.
  std::vector<noc::NodeId> requester_nodes;
  std::vector<MemorySites> sites;
  // One endpoint may be a cache whose misses cross the network too, to a memory at these sites.
  struct Cached {
    std::size_t endpoint;
    MemorySites memory;
  };
  std::optional<Cached> cached;

  std::size_t port_count(std::size_t endpoint) const {
    return shared_ports.at(endpoint).value_or(requesters);
  }
  // Throws std::invalid_argument, with `owner` in the message, unless each endpoint has a port.
  void check_ports(const std::string& owner) const;
};

// Carries each request to the endpoint that holds its address, and the response back. The endpoint
// sees its local address. Every port is two sockets, so that reads need not wait behind writes.
class Fabric {
 public:
  // Counts that add up to the traffic of a port. They stay current as long as the fabric lives.
  using PortTraffic = std::vector<const Traffic*>;

  virtual ~Fabric() = default;

  virtual TargetSocket& input(std::size_t requester, bool writes) = 0;
  virtual InitiatorSocket& output(std::size_t endpoint, std::size_t port, bool writes) = 0;

  // Latencies run from a request's offer until its response has crossed back.
  virtual PortTraffic input_traffic(std::size_t requester) const = 0;
  virtual PortTraffic output_traffic(std::size_t endpoint, std::size_t port) const = 0;
};

// Builds the fabric of `params.kind`. Its modules become children of the module being constructed.
std::unique_ptr<Fabric> make_fabric(const FabricParams& params, const FabricLayout& layout);

}  // namespace millrace
