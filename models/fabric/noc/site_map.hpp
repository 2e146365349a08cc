#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/fabric.hpp"

namespace millrace::noc {

// Says where on the grid a request comes from, and which sites and which port it goes to. The lanes
// of a cache follow the real requesters, and the memory behind it follows the real endpoints.
class SiteMap {
 public:
  // The bytes of a request that one site holds.
  struct Part {
    std::size_t site;
    Bytes bytes;
  };
  using Parts = boost::container::small_vector<Part, 2>;

  // Throws std::invalid_argument, with `owner` in the message, unless the two go together.
  SiteMap(const std::string& owner, const FabricParams& params, FabricLayout layout);

  const Grid& grid() const { return grid_; }

  std::size_t requesters() const { return layout_.requesters; }
  std::size_t requesters_and_lanes() const { return requesters() * (layout_.cached ? 2 : 1); }
  bool is_cache_lane(std::size_t requester) const { return requester >= requesters(); }
  // A cache's miss comes from the slice that holds its address.
  NodeId origin_of(std::size_t requester, Address address) const;

  std::size_t endpoints() const { return layout_.sites.size(); }
  std::size_t behind_cache() const { return decoder_.endpoint_count(); }
  const MemorySites& of(std::size_t endpoint) const { return layout_.sites[endpoint]; }
  // Returns nothing unless one endpoint has all of `extent`.
  std::optional<AddressDecoder::Location> locate(std::size_t requester, Address address,
                                                 Bytes extent) const;
  // Fills `parts`, which must be empty. The payload must have its local address.
  void divide(std::size_t endpoint, const Payload& payload, Parts& parts) const;

  // The ports of all endpoints are numbered in one series.
  std::size_t first_port(std::size_t endpoint) const { return first_port_.at(endpoint); }
  bool has_shared_ports(std::size_t endpoint) const {
    return layout_.shared_ports[endpoint].has_value();
  }
  std::size_t port_at(std::size_t endpoint, std::size_t site) const {
    return first_port_[endpoint] + site % *layout_.shared_ports[endpoint];
  }
  std::size_t port_for(std::size_t requester, const AddressDecoder::Location& location) const;

 private:
  void place_on_nodes(const std::string& owner);

  FabricLayout layout_;
  AddressDecoder decoder_;
  Grid grid_;
  std::vector<std::size_t> first_port_{0};  // The last is the number of ports.
};

}  // namespace millrace::noc
