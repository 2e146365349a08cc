#include "models/fabric/fabric_params.hpp"

#include "models/fabric/noc/grid.hpp"

namespace millrace {

Parameters FabricParams::parameters() {
  return {
      {"kind", param::Choice{&kind, fabric_kind_names()},
       "Topology. All but the crossbar are networks on chip.", no_role},
      {"width", param::Width{&width},
       "What a port carries in a cycle, in each direction. In a network, this is a flit.",
       KeyRole{KeyScaling::hardware, ideal::Most{}}},
      {"latency", param::Latency{&latency},
       "One crossing, or the ways into and out of a network together. A request and its response "
       "each pay it.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"arbitration", param::Choice{&arbitration, {"round_robin", "interleaved", "priority"}},
       "Who gets a contested port or link: each in turn for a packet, each in turn for a cycle, or "
       "the lowest-numbered, which then also goes first in DRAM. In a network, `priority` favours "
       "packets that are already under way.",
       no_role},
      {"queue", param::Count{&queue, 1, 65536},
       "Packets that may wait at each entry and at each exit.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 1}},
      {"multicast", param::Flag{&multicast},
       "Whether it can deliver one write of a DMA engine to several memories, among them any "
       "core's L1.",
       no_role},
      clock_parameter(clock),
  };
}

void FabricParams::check() const {
  if (!is_network()) return;
  constexpr std::size_t most_networks = 8;
  if (network.routings.empty() || network.routings.size() > most_networks)
    throw ParameterError("networks", "give from 1 to 8 networks, such as [\"xy\", \"yx\"]");
  for (const std::string& text : network.routings) [[maybe_unused]]
    const noc::Routing readable(text);
  if (kind == FabricKind::ring && network.rows > 1)
    throw ParameterError("rows", "a ring has one row; with several it is a 'torus'");
  if (kind != FabricKind::mesh && network.virtual_channels < 2) {
    throw ParameterError("virtual_channels",
                         "a torus or a ring needs at least 2, one for each side of its datelines");
  }
}

}  // namespace millrace
