#include "models/fabric/noc/site_map.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "models/kit/tlm/attributes.hpp"

namespace millrace::noc {

SiteMap::SiteMap(const std::string& owner, const FabricParams& params, FabricLayout layout)
    : layout_(std::move(layout)),
      decoder_(owner, layout_.routes),
      grid_(params, layout_.requesters + decoder_.endpoint_count()) {
  if (!params.is_network()) throw std::invalid_argument(owner + ": a crossbar is no network");
  params.check();
  layout_.check_ports(owner);
  place_on_nodes(owner);
  for (std::size_t endpoint = 0; endpoint < endpoints(); ++endpoint)
    first_port_.push_back(first_port_.back() + layout_.port_count(endpoint));
}

void SiteMap::place_on_nodes(const std::string& owner) {
  std::size_t placed = 0;
  const auto next_node = [&] { return static_cast<NodeId>(placed++ % grid_.size()); };
  if (layout_.requester_nodes.empty())
    std::generate_n(std::back_inserter(layout_.requester_nodes), layout_.requesters, next_node);
  if (layout_.sites.empty()) {
    for (std::size_t i = 0; i < decoder_.endpoint_count(); ++i)
      layout_.sites.push_back({{next_node()}});
  }
  bool is_sound = layout_.requester_nodes.size() == layout_.requesters &&
                  layout_.sites.size() == decoder_.endpoint_count();
  if (layout_.cached) {
    is_sound = is_sound && layout_.cached->endpoint < decoder_.endpoint_count();
    layout_.sites.push_back(layout_.cached->memory);
    layout_.shared_ports.emplace_back();
  }
  const auto exists = [this](NodeId node) { return node < grid_.size(); };
  is_sound = is_sound && std::ranges::all_of(layout_.requester_nodes, exists);
  for (const MemorySites& sites : layout_.sites) {
    is_sound = is_sound && !sites.nodes.empty() && std::ranges::all_of(sites.nodes, exists) &&
               (sites.nodes.size() == 1 || sites.stripe != 0_B);
  }
  if (!is_sound) {
    throw std::invalid_argument(owner +
                                ": each requester and endpoint needs a node of the grid, and an "
                                "endpoint on several needs a stripe");
  }
}

NodeId SiteMap::origin_of(std::size_t requester, Address address) const {
  if (!is_cache_lane(requester)) return layout_.requester_nodes[requester];
  const MemorySites& cache = of(layout_.cached->endpoint);
  return cache.nodes[cache.site_of(address)];
}

std::optional<AddressDecoder::Location> SiteMap::locate(std::size_t requester, Address address,
                                                        Bytes extent) const {
  if (is_cache_lane(requester))
    return AddressDecoder::Location{behind_cache(), address, Bytes{UINT64_MAX}};
  const std::optional<AddressDecoder::Location> location = decoder_.decode(address);
  return location && extent <= location->room ? location : std::nullopt;
}

void SiteMap::divide(std::size_t endpoint, const Payload& payload, Parts& parts) const {
  const MemorySites& sites = of(endpoint);
  Address address = address_of(payload);
  Bytes left = length_of(payload);
  if (sites.nodes.size() == 1 || left == 0_B || extent_of(payload) != left)
    return parts.push_back({sites.site_of(address), left});
  while (left != 0_B) {
    const Bytes bytes =
        std::min(left, sites.stripe - Bytes{address.value() % sites.stripe.count()});
    const std::size_t site = sites.site_of(address);
    const auto part = std::ranges::find(parts, site, &Part::site);
    if (part == parts.end()) {
      parts.push_back({site, bytes});
    } else {
      part->bytes += bytes;
    }
    address = address + bytes;
    left = left - bytes;
  }
}

std::size_t SiteMap::port_for(std::size_t requester,
                              const AddressDecoder::Location& location) const {
  const std::size_t endpoint = location.endpoint;
  return has_shared_ports(endpoint) ? port_at(endpoint, of(endpoint).site_of(location.local))
                                    : first_port_[endpoint] + requester % requesters();
}

}  // namespace millrace::noc
