#include "sim/result/network/network_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace millrace {

NetworkResult summarise(const FabricParams& fabric, const noc::NetworkStats& stats) {
  const std::size_t columns = fabric.network.columns;
  const std::size_t rows = fabric.network.rows;
  NetworkResult result{columns, rows, fabric.clock,
                       summarise(Flow{.latency = stats.packet_latency})};
  for (std::size_t i = 0; i < stats.links.size(); ++i) {
    if (stats.links[i].flits == 0) continue;
    const std::size_t node = i / noc::port_count;
    result.links.push_back({stats.links[i], node / (columns * rows), node % columns,
                            node / columns % rows, static_cast<noc::Port>(i % noc::port_count)});
  }
  return result;
}

// Fast-forward's estimate of a full link may be a little high.
double load_of(const NetworkLinkResult& link, const NetworkResult& network, Time time) {
  return std::min(1.0, static_cast<double>(link.flits) * network.clock.period_ps() / time.real());
}

double mean_wait_ns(const NetworkLinkResult& link, const NetworkResult& network) {
  if (link.packets == 0) return 0;
  return static_cast<double>(link.wait_cycles) / static_cast<double>(link.packets) /
         network.clock.gigahertz();
}

double mean_hops(const NetworkResult& network) {
  double hops = 0;
  double sent = 0;
  for (const NetworkLinkResult& link : network.links) {
    if (link.joins_routers()) hops += static_cast<double>(link.packets);
    if (link.port == noc::Port::injection) sent += static_cast<double>(link.packets);
  }
  return sent == 0 ? 0 : hops / sent;
}

const NetworkLinkResult* busiest_link(const NetworkResult& network) {
  if (network.links.empty()) return nullptr;
  return &*std::ranges::max_element(network.links, {}, &NetworkLinkResult::flits);
}

std::string_view name_of(noc::Port port) {
  constexpr std::array<std::string_view, noc::port_count> names{"+x", "-x",  "+y",
                                                                "-y", "out", "in"};
  return names.at(static_cast<std::size_t>(port));
}

std::string name_of(const NetworkLinkResult& link) {
  return fmt::format("({}, {}) {}{}", link.x, link.y, name_of(link.port),
                     link.network == 0 ? "" : fmt::format(" of network {}", link.network));
}

}  // namespace millrace
