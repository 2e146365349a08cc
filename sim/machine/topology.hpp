#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/machine/memory_map.hpp"
#include "sim/machine/unit.hpp"

namespace millrace {

enum class LinkKind {
  host,            // This is PCIe.
  chips,           // This is all of a chip's links to the others. Only results have it.
  requester_port,  // It joins a requester to the fabric.
  memory_port,     // It joins the fabric to an on-chip memory.
};

// A connection whose traffic is reported. Reads and writes each have a direction of their own.
struct LinkInfo {
  std::string name;  // Results use this name.
  LinkKind kind;
  // For a fabric port, this indexes fabric_requesters() or fabric_targets().
  std::size_t index = 0;
  std::size_t port = 0;  // This numbers the ports of one memory.
  double peak_gb_s;      // Each direction has this peak.
};

// A memory that the fabric leads to.
struct FabricTarget {
  MemoryId memory;
  // All requesters share this many ports. Without a number, each requester has a lane of its own.
  std::optional<std::size_t> shared_ports;
};

// Describes how a machine's parts are connected, with all the config's names resolved. It is plain
// data, which the compiler plans with and from which the Soc is built.
class Topology {
 public:
  explicit Topology(const Config& config);

  const MemoryMap& memories() const { return memories_; }
  // Returns the memory that holds the cache in front of DRAM, if there is one.
  std::optional<MemoryId> cache() const { return cache_; }

  // Lists the DMA engines in the order of dma_units(), then each core's accesses. A requester's
  // index is its number on the fabric, and likewise a target's.
  const std::vector<Unit>& fabric_requesters() const { return fabric_requesters_; }
  // The targets are in the order of their addresses.
  const std::vector<FabricTarget>& fabric_targets() const { return fabric_targets_; }
  // Lists the host link, then the requesters' ports, then the memories' shared ports.
  const std::vector<LinkInfo>& links() const { return links_; }

  // Returns whether `unit` can read and write `memory` directly.
  bool reaches(Unit unit, MemoryId memory) const;
  // Returns whether `memory` can be among the destinations of a multicast by `unit`.
  bool multicasts_to(Unit unit, MemoryId memory) const;
  // Lists the device's memories that PCIe's DMA engines reach, in the order of `host.reaches`.
  const std::vector<MemoryId>& reached_by_host() const { return reached_by_host_; }
  // Lists the memories to which an engine has a port of its own, in the order of its ports.
  const std::vector<MemoryId>& ports_of(Unit engine) const {
    return cores_[engine.index].engine_ports[engine.engine];
  }
  // The L1s are on the fabric only if a multicast, a loopback, another core or the host can reach
  // one of them.
  bool l1s_are_on_fabric() const { return l1s_are_on_fabric_; }

  // The grid of a network on chip. A crossbar has none, and so no nodes.
  const std::optional<noc::Grid>& grid() const { return grid_; }
  noc::NodeId node_of(Unit unit) const;
  // Lists the nodes that requests for a memory go to: its slices or its controllers, or for DRAM
  // behind a cache, the slices of that. The host's memory is at the PCIe block.
  NodeMap::Nodes nodes_of(MemoryId memory) const;
  // The links between routers that a packet takes on one of the networks.
  std::size_t hops(noc::NodeId from, noc::NodeId to, std::size_t network = 0) const {
    return grid_->hops(routings_.at(network), from, to);
  }
  // The mean time that the fabric adds to a small request of `unit` for `memory` and to its
  // response, if nothing else is under way. It is for a crossbar too.
  Time round_trip(Unit unit, MemoryId memory) const;

 private:
  struct CoreReach {
    bool reaches_other_l1;
    std::vector<std::vector<MemoryId>> engine_ports;
  };

  void resolve_reach(const Config& config);
  void place_on_fabric(const Config& config);
  void list_links(const Config& config);

  MemoryMap memories_;
  std::optional<MemoryId> cache_;
  std::vector<CoreReach> cores_;
  std::vector<MemoryId> reached_by_host_;
  FabricParams fabric_;
  NodeMap nodes_;
  std::optional<noc::Grid> grid_;
  std::vector<noc::Routing> routings_;
  bool l1s_are_on_fabric_ = false;
  std::vector<Unit> fabric_requesters_;
  std::vector<FabricTarget> fabric_targets_;
  std::vector<LinkInfo> links_;
};

}  // namespace millrace
