#include "sim/result/figures.hpp"
#include "sim/result/network/network_result.hpp"

namespace millrace {
namespace {

Json network_links_json(const NetworkResult& network, Time time) {
  Json links = Json::array();
  for (const NetworkLinkResult& link : network.links)
    links.push_back(network_link_figures().json(link, network, time));
  return links;
}

}  // namespace

const FigureTable<NetworkResult, Time>& network_figures() {
  using Network = const NetworkResult&;
  static const FigureTable<NetworkResult, Time> table({
      {"columns", "", "Nodes along x.", [](Network network, Time) { return network.columns; }},
      {"rows", "", "Nodes along y.", [](Network network, Time) { return network.rows; }},
      {"packets", "",
       "Packets that arrived; a multicast counts at each destination. Of a `.packets` workload, "
       "those that are measured.",
       [](Network network, Time) { return network.packets.completed; }},
      {"packet_latency_ns",
       "ns",
       "Of those packets, from creation to the arrival of the tail.",
       [](Network network, Time) { return latency_figures().json(network.packets); },
       {KeyKind::object, {"latency"}}},
      {"mean_hops", "", "Links between routers that were taken, for each packet sent.",
       [](Network network, Time) { return mean_hops(network); }},
      {"highest_load", "ratio", "The `load` of the busiest link.",
       [](Network network, Time time) {
         const NetworkLinkResult* link = busiest_link(network);
         return link != nullptr ? load_of(*link, network, time) : 0.0;
       }},
      {"links",
       "",
       "Each link that carried a packet.",
       network_links_json,
       {KeyKind::list, {"network_link"}}},
  });
  return table;
}

const FigureTable<NetworkLinkResult, NetworkResult, Time>& network_link_figures() {
  using Link = const NetworkLinkResult&;
  using Network = const NetworkResult&;
  static const FigureTable<NetworkLinkResult, NetworkResult, Time> table({
      {"network", "", "Which of the fabric's networks it belongs to.",
       [](Link link, Network, Time) { return link.network; }},
      {"x", "", "The column of its node.", [](Link link, Network, Time) { return link.x; }},
      {"y", "", "The row of its node.", [](Link link, Network, Time) { return link.y; }},
      {"direction",
       "",
       "`+x`, `-x`, `+y` or `-y` to a neighbour; `in` from the node's endpoints, or `out` to them.",
       [](Link link, Network, Time) { return name_of(link.port); },
       {KeyKind::text}},
      {"packets", "", "Packets that took it.",
       [](Link link, Network, Time) { return link.packets; }},
      {"flits", "", "Their flits, headers included.",
       [](Link link, Network, Time) { return link.flits; }},
      {"bytes", "B", "Their data.", [](Link link, Network, Time) { return link.bytes; }},
      {"load", "ratio", "The share of `time_ns` in which it carried a flit.",
       [](Link link, Network network, Time time) { return load_of(link, network, time); }},
      {"mean_wait_ns", "ns",
       "How long a packet's head waited for it: behind other packets, or for room at its far end.",
       [](Link link, Network network, Time) { return mean_wait_ns(link, network); }},
  });
  return table;
}

}  // namespace millrace
