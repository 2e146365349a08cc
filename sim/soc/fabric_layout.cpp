#include "sim/soc/fabric_layout.hpp"

#include "models/dram/address_map.hpp"
#include "models/dram/dram_params.hpp"

namespace millrace {
namespace {

// The DRAM's own map of addresses decides the channel, and so the controller.
MemorySites dram_controllers(const Config& config) {
  const DramParams& dram = *config.dram;
  const AddressMap map(dram);
  const std::size_t controllers = config.nodes.dram.size();
  return {config.nodes.dram, dram.burst_size() * map.stripe(),
          [map, controllers, channels = dram.channels](std::uint64_t stripe) {
            return map.locate(stripe * map.stripe()).channel * controllers / channels;
          }};
}

void place_on_network(const Config& config, const Topology& topology, FabricLayout& layout) {
  for (const Unit unit : topology.fabric_requesters())
    layout.requester_nodes.push_back(topology.node_of(unit));
  const NetworkParams& network = config.fabric.network;
  for (const FabricTarget& target : topology.fabric_targets()) {
    const MemoryKind kind = topology.memories()[target.memory].kind;
    if (kind == MemoryKind::dram && !topology.cache()) {
      layout.sites.push_back(dram_controllers(config));
      continue;
    }
    if (kind == MemoryKind::dram) layout.cached = {layout.sites.size(), dram_controllers(config)};
    layout.sites.push_back({.nodes = topology.nodes_of(target.memory),
                            .stripe = network.interleave,
                            .most_reads = kind == MemoryKind::l1 ? network.l1_reads : 0});
  }
}

}  // namespace

FabricLayout fabric_layout(const Config& config, const Topology& topology) {
  FabricLayout layout{.requesters = topology.fabric_requesters().size()};
  for (const auto& [memory, shared_ports] : topology.fabric_targets()) {
    layout.routes.push_back({topology.memories()[memory].range()});
    layout.shared_ports.push_back(shared_ports);
  }
  if (topology.grid()) place_on_network(config, topology, layout);
  return layout;
}

}  // namespace millrace
