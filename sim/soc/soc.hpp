#pragma once

#include <deque>
#include <memory>

#include "models/core/core.hpp"
#include "models/dram/dram_command.hpp"
#include "models/fabric/fabric.hpp"
#include "models/pcie/pcie_link.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

class Cache;
class LinkPort;
class NetworkFabric;

// Builds the modules of a machine and binds them, as its topology says. The config and the topology
// must outlive it.
class Soc : public sc_core::sc_module {
 public:
  Soc(const sc_core::sc_module_name& name, const Config& config, const Topology& topology,
      const Binder& bind);

  void log_dram_commands(DramCommandLog log);
  // Makes DRAM honour the services of the packets' owners, as the fabric does by itself. Call it
  // before the kernel starts.
  void arbitrate_by_service();

  const Config& config() const { return config_; }
  const Topology& topology() const { return topology_; }
  const MemoryMap& memory_map() const { return topology_.memories(); }
  Core& core(std::size_t index) { return cores_[index]; }
  const Core& core(std::size_t index) const { return cores_[index]; }
  Memory& memory(MemoryId id) const { return *memories_[id]; }
  // The bytes that requesters see in a memory. For DRAM behind a cache, they are the cache's view.
  SparseStorage& contents(MemoryId id) const { return front_of(id).contents(); }
  // Null unless L2 is a cache.
  Cache* cache() const { return cache_; }
  // The later of `end` and the end of the cache's last write-back.
  Time settled(Time end) const;
  // The DMA engines, in the order of dma_units().
  const std::vector<DmaEngine*>& dmas() const { return dmas_; }
  DmaEngine& dma(Unit unit) const;
  const Fabric& fabric() const { return *fabric_; }
  // Null if the fabric is a crossbar.
  const NetworkFabric* network() const { return network_; }
  // Null without a host.
  const PcieLink* pcie() const { return pcie_.get(); }
  PcieLink* pcie() { return pcie_.get(); }
  // Null without links to other chips.
  LinkPort* link_port() const { return link_port_; }

 private:
  void build_requesters(const Binder& bind);
  void build_memories(const Binder& bind);
  std::unique_ptr<Memory> build_shared_memory(MemoryId id, const Binder& bind);
  void build_cache();
  void build_fabric(const Binder& bind);
  void bind_cache_to_dram(const Binder& bind);
  void build_host_link(const Binder& bind);
  std::unique_ptr<Memory> build_link_port(const Binder& bind);
  // The module that takes the requests for a memory: the memory itself, or the cache before it.
  Memory& front_of(MemoryId id) const;
  InitiatorSocket& requester_socket(Unit unit, bool writes);
  TargetSocket& memory_socket(MemoryId id, std::size_t port, bool writes);

  const Config& config_;
  const Topology& topology_;

  std::deque<Core> cores_;
  std::deque<DmaEngine> shared_dmas_;
  std::vector<DmaEngine*> dmas_;
  std::vector<std::unique_ptr<Memory>> owned_memories_;  // all but the L1s, which the cores own
  std::vector<Memory*> memories_;                        // by MemoryId
  Cache* cache_ = nullptr;
  std::unique_ptr<Fabric> fabric_;
  NetworkFabric* network_ = nullptr;
  std::unique_ptr<PcieLink> pcie_;
  LinkPort* link_port_ = nullptr;
};

}  // namespace millrace
