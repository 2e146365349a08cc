#include "sim/machine/topology.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {

Topology::Topology(const Config& config)
    : memories_(config), fabric_(config.fabric), nodes_(config.nodes) {
  if (config.has_cache()) cache_ = memories_.l2();
  if (fabric_.is_network()) {
    grid_.emplace(fabric_, 1);
    for (const std::string& text : fabric_.network.routings) routings_.emplace_back(text);
  }
  resolve_reach(config);
  place_on_fabric(config);
  list_links(config);
}

bool Topology::reaches(Unit unit, MemoryId memory) const {
  const MemoryInfo& target = memories_[memory];
  const bool is_own_l1 = target.kind == MemoryKind::l1 && unit.core() == target.index;
  switch (unit.kind) {
    case Unit::Kind::pcie_dma:
      return target.kind == MemoryKind::host || std::ranges::count(reached_by_host_, memory) != 0;
    case Unit::Kind::link_dma:
      return target.kind != MemoryKind::l1 && target.kind != MemoryKind::host;
    case Unit::Kind::engine:
      return is_own_l1 || std::ranges::count(ports_of(unit), memory) != 0;
    case Unit::Kind::system_dma:
    case Unit::Kind::core_dma:
    case Unit::Kind::accesses:
      break;
  }
  if (target.kind != MemoryKind::l1)
    return target.kind != MemoryKind::host && target.kind != MemoryKind::link;
  return is_own_l1 || (unit.core() && cores_[unit.index].reaches_other_l1);
}

// The fabric makes the copies, and the host's memory is not on it.
bool Topology::multicasts_to(Unit unit, MemoryId memory) const {
  if (!fabric_.multicast || !unit.is_dma() || memory == memories_.host() ||
      memory == memories_.link() || unit.kind == Unit::Kind::link_dma)
    return false;
  return unit.kind != Unit::Kind::pcie_dma || reaches(unit, memory);
}

noc::NodeId Topology::node_of(Unit unit) const {
  if (unit.core()) return nodes_.cores.at(unit.index);
  if (unit.kind == Unit::Kind::link_dma) return nodes_.links.at(unit.index / 2);
  return unit.kind == Unit::Kind::system_dma ? nodes_.system_dmas.at(unit.index)
                                             : nodes_.pcie.at(0);
}

NodeMap::Nodes Topology::nodes_of(MemoryId memory) const {
  const MemoryInfo& info = memories_[cache_ && memory == memories_.dram() ? *cache_ : memory];
  if (info.kind == MemoryKind::l1) return {nodes_.cores.at(info.index)};
  if (info.is_shared_sram()) return nodes_.shared_memories.at(info.index);
  if (info.kind == MemoryKind::link) return nodes_.links;
  return info.kind == MemoryKind::dram ? nodes_.dram : nodes_.pcie;
}

Time Topology::round_trip(Unit unit, MemoryId memory) const {
  const Time both_ways = to_time(fabric_.latency, fabric_.clock) * 2;
  if (!grid_) return both_ways;
  const Time router = to_time(fabric_.network.router_latency, fabric_.clock);
  const Time hop = router + to_time(fabric_.network.link_latency, fabric_.clock);
  const NodeMap::Nodes nodes = nodes_of(memory);
  std::size_t sum = 0;
  for (const noc::NodeId node : nodes) sum += hops(node_of(unit), node) + hops(node, node_of(unit));
  return both_ways + router * 2 + Time{hop.count() * sum / nodes.size()};
}

void Topology::resolve_reach(const Config& config) {
  for (const CoreParams& core : config.cores) {
    CoreReach& reach = cores_.emplace_back(CoreReach{core.reaches_other_l1});
    for (const NamedEngine& engine : core.engines) {
      reach.engine_ports.push_back(memories_.resolve(engine.ports.memories));
    }
  }
  if (config.host_side) reached_by_host_ = memories_.resolve(config.host_side->host.reaches);
  l1s_are_on_fabric_ = fabric_.multicast || fabric_.loops_back() ||
                       std::ranges::any_of(cores_, &CoreReach::reaches_other_l1) ||
                       std::ranges::count(reached_by_host_, memories_.l1_of(0)) != 0;
}

void Topology::place_on_fabric(const Config& config) {
  fabric_requesters_ = dma_units(config);
  for (std::size_t core = 0; core < config.cores.size(); ++core) {
    fabric_requesters_.push_back({Unit::Kind::accesses, core});
  }
  for (MemoryId id = 0; id < memories_.size(); ++id) {
    const MemoryInfo& memory = memories_[id];
    if (memory.is_shared_sram()) {
      fabric_targets_.push_back({id, config.shared_memories[memory.index].ports});
    } else if (memory.kind == MemoryKind::dram) {
      fabric_targets_.push_back({id, std::nullopt});
    } else if (memory.kind == MemoryKind::l1 && l1s_are_on_fabric_) {
      fabric_targets_.push_back({id, 1});
    }
  }
}

void Topology::list_links(const Config& config) {
  if (config.host_side) {
    links_.push_back(
        {.name = "pcie", .kind = LinkKind::host, .peak_gb_s = config.host_side->pcie.peak_gb_s()});
  }
  // A port has a link to each network.
  const double port_gb_s = fabric_.port_gb_s() * static_cast<double>(fabric_.network_count());
  for (std::size_t i = 0; i < fabric_requesters_.size(); ++i) {
    links_.push_back({"fabric." + fabric_requesters_[i].name(config), LinkKind::requester_port, i,
                      0, port_gb_s});
  }
  for (std::size_t i = 0; i < fabric_targets_.size(); ++i) {
    const auto [memory, shared_ports] = fabric_targets_[i];
    for (std::size_t port = 0; port < shared_ports.value_or(0); ++port) {
      links_.push_back({fmt::format("fabric.{}.port{}", memories_[memory].name, port),
                        LinkKind::memory_port, i, port, port_gb_s});
    }
  }
}

}  // namespace millrace
