#pragma once

#include <deque>
#include <memory>

#include "models/core/core.hpp"
#include "models/dram/dram_command.hpp"
#include "models/fabric/crossbar.hpp"
#include "models/pcie/pcie_link.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

class Cache;
struct SharedMemoryParams;

// The modules of a machine, bound together.
class Soc : public sc_core::sc_module {
 public:
  Soc(const sc_core::sc_module_name& name, const Config& config, const Topology& topology,
      const Binder& bind);

  void log_dram_commands(DramCommandLog log);

  const Config& config() const { return config_; }
  const Topology& topology() const { return topology_; }
  const MemoryMap& memory_map() const { return topology_.memories(); }
  Core& core(std::size_t index) { return cores_[index]; }
  const Core& core(std::size_t index) const { return cores_[index]; }
  Memory& memory(MemoryId id) const { return *memories_[id]; }
  // What requesters see in a memory: for DRAM, through the cache if there is one.
  SparseStorage& contents(MemoryId id) const { return entrance(id).contents(); }
  // Null unless L2 is a cache.
  const Cache* cache() const { return cache_; }
  // The later of `end` and the end of the cache's last write-back.
  Time settled(Time end) const;
  // In the order of dma_units(). The fabric's requesters are these, then each core's accesses.
  const std::vector<DmaEngine*>& dmas() const { return dmas_; }
  DmaEngine& dma(Unit unit) const;
  const Crossbar& crossbar(bool writes) const { return crossbars_[writes ? 1 : 0]; }
  const PcieLink* pcie() const { return pcie_.get(); }

 private:
  std::size_t requester_count() const { return topology_.fabric_requesters().size(); }
  void build_requesters(const Binder& bind);
  void build_memories(const Binder& bind);
  std::unique_ptr<Memory> build_shared_memory(const SharedMemoryParams& params, const Binder& bind);
  void build_cache(const Binder& bind);
  Memory& entrance(MemoryId id) const;
  void build_fabric(const Binder& bind);
  void build_host_link(const Binder& bind);

  const Config& config_;
  const Topology& topology_;

  std::deque<Core> cores_;
  std::deque<DmaEngine> shared_dmas_;
  std::vector<DmaEngine*> dmas_;
  std::vector<std::unique_ptr<Memory>> shared_memories_;
  std::vector<Memory*> memories_;
  Cache* cache_ = nullptr;
  std::deque<Crossbar> crossbars_;
  std::unique_ptr<PcieLink> pcie_;
};

}  // namespace millrace
