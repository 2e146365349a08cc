#include "models/fabric/fabric.hpp"

#include <stdexcept>

#include "models/fabric/crossbar_fabric.hpp"
#include "models/fabric/noc/network_fabric.hpp"

namespace millrace {

void FabricLayout::check_ports(const std::string& owner) const {
  std::size_t endpoints = 0;
  for (const AddressDecoder::Route& route : routes) endpoints += route.endpoints;
  if (shared_ports.size() != endpoints) {
    throw std::invalid_argument(owner + ": shared_ports needs an entry for each of " +
                                std::to_string(endpoints) + " endpoints, but has " +
                                std::to_string(shared_ports.size()));
  }
  std::size_t endpoint = 0;
  for (std::size_t route = 0; route < routes.size(); ++route) {
    for (std::size_t i = 0; i < routes[route].endpoints; ++i) {
      if (shared_ports[endpoint++] == 0U)
        throw std::invalid_argument(owner + ": route " + std::to_string(route) + " has no port");
    }
  }
}

std::unique_ptr<Fabric> make_fabric(const FabricParams& params, const FabricLayout& layout) {
  if (params.is_network()) return std::make_unique<NetworkFabric>("network", params, layout);
  return std::make_unique<CrossbarFabric>(params, layout);
}

}  // namespace millrace
