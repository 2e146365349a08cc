#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/fabric/address_decoder.hpp"
#include "models/fabric/fabric_params.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Says what a fabric joins: requesters on one side, and on the other the endpoints of the routes.
struct FabricLayout {
  std::size_t requesters = 0;
  std::vector<AddressDecoder::Route> routes;
  // For each endpoint, the number of ports over which all requesters spread their packets. Without
  // a number, the endpoint has a port for each requester, called its lane.
  std::vector<std::optional<std::size_t>> shared_ports;

  std::size_t port_count(std::size_t endpoint) const {
    return shared_ports.at(endpoint).value_or(requesters);
  }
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
