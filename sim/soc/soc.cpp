#include "sim/soc/soc.hpp"

#include <algorithm>

#include "models/cache/cache.hpp"
#include "models/dram/dram_controller.hpp"
#include "models/fabric/fabric_causes.hpp"
#include "models/fabric/noc/network_fabric.hpp"
#include "models/host/host_memory.hpp"
#include "models/link/link_port.hpp"
#include "sim/soc/fabric_layout.hpp"

namespace millrace {
namespace {

const char* unique(const char* name) {
  return sc_core::sc_gen_unique_name(name);
}

}  // namespace

Soc::Soc(const sc_core::sc_module_name& name, const Config& config, const Topology& topology,
         const Binder& bind)
    : sc_module(name), config_(config), topology_(topology) {
  build_requesters(bind);
  build_memories(bind);
  build_cache();
  build_fabric(bind);
  if (cache_ != nullptr) bind_cache_to_dram(bind);
  if (config.host_side) build_host_link(bind);
  // Each requester has lanes of its own across a crossbar, so their packets first meet in DRAM.
  if (!config.fabric.is_network() && config.fabric.arbitration == Arbitration::priority)
    arbitrate_by_service();
}

// Where packets have no service of their own, the lowest-numbered requester goes first.
void Soc::arbitrate_by_service() {
  const std::optional<MemoryId> dram = memory_map().dram();
  if (!dram) return;
  std::vector<Service> of_ports;
  for (std::uint32_t port = 0; port < memory(*dram).port_count(); ++port)
    of_ports.push_back({port / 2, static_cast<std::uint16_t>(port / 2)});
  static_cast<DramController&>(memory(*dram)).arbitrate_by_service(std::move(of_ports));
}

void Soc::log_dram_commands(DramCommandLog log) {
  if (const auto dram = memory_map().dram()) {
    static_cast<DramController&>(memory(*dram)).log_commands(std::move(log));
  }
}

DmaEngine& Soc::dma(Unit unit) const {
  return *dmas_[dma_index(config_, unit)];
}

Time Soc::settled(Time end) const {
  return cache_ != nullptr ? std::max(end, cache_->last_write_end()) : end;
}

Memory& Soc::front_of(MemoryId id) const {
  return cache_ != nullptr && memory_map()[id].kind == MemoryKind::dram ? *cache_ : memory(id);
}

void Soc::build_requesters(const Binder& bind) {
  const bool is_open = topology_.l1s_are_on_fabric();
  for (std::size_t core = 0; core < config_.cores.size(); ++core) {
    const CoreParams& params = config_.cores[core];
    const Address l1 = memory_map()[memory_map().l1_of(core)].base;
    dmas_.push_back(&cores_.emplace_back(unique("core"), params, l1, is_open, bind).dma());
    if (config_.fabric.loops_back()) dmas_.back()->loop_back();
    for (std::size_t i = 0; i < params.engines.size(); ++i) {
      for (const MemoryId id : topology_.ports_of({Unit::Kind::engine, core, i})) {
        cores_[core].engine(i).add_port(config_.shared_memories[memory_map()[id].index].sram,
                                        params.engines[i].ports.width, cause::fabric_bandwidth);
      }
    }
  }
  for (std::size_t i = 0; i < config_.system_dma.count; ++i) {
    dmas_.push_back(&shared_dmas_.emplace_back(unique("system_dma"), config_.system_dma.dma));
  }
  if (config_.host_side) {
    const AddressRange host = memory_map()[*memory_map().host()].range();
    for (std::size_t i = 0; i < config_.host_side->pcie.channels; ++i) {
      dmas_.push_back(&shared_dmas_.emplace_back(unique("pcie_dma"), config_.host_side->dma, host));
    }
  }
  for (std::size_t i = 0; i < link_engine_count(config_); ++i) {
    const AddressRange port = memory_map()[*memory_map().link()].range();
    dmas_.push_back(&shared_dmas_.emplace_back(unique("link_dma"), config_.links->dma, port));
  }
  for (DmaEngine* dma : dmas_) dma->carry_data(false);
}

// The memory's first sockets are the fabric's. Then comes one for each engine with a port to it.
std::unique_ptr<Memory> Soc::build_shared_memory(MemoryId id, const Binder& bind) {
  const SharedMemoryParams& params = config_.shared_memories[memory_map()[id].index];
  std::vector<InitiatorSocket*> engines;
  for (std::size_t core = 0; core < cores_.size(); ++core) {
    for (std::size_t i = 0; i < config_.cores[core].engines.size(); ++i) {
      const std::vector<MemoryId>& ports = topology_.ports_of({Unit::Kind::engine, core, i});
      if (const auto port = std::ranges::find(ports, id); port != ports.end()) {
        engines.push_back(&cores_[core].engine(i).port(port - ports.begin()));
      }
    }
  }
  const std::size_t first = 2 * params.ports;
  auto memory = std::make_unique<Sram>(unique("memory"), params.sram, first + engines.size());
  for (std::size_t i = 0; i < engines.size(); ++i) bind(*engines[i], memory->socket(first + i));
  return memory;
}

// Each of a memory's fabric ports is two sockets: one for reads, one for writes.
void Soc::build_memories(const Binder& bind) {
  for (MemoryId id = 0; id < memory_map().size(); ++id) {
    const MemoryInfo& info = memory_map()[id];
    if (info.kind == MemoryKind::l1) {
      memories_.push_back(&cores_[info.index].l1());
      continue;
    }
    std::unique_ptr<Memory> memory;
    if (info.is_shared_sram()) {
      memory = build_shared_memory(id, bind);
    } else if (info.kind == MemoryKind::dram) {
      memory = std::make_unique<DramController>("dram", *config_.dram,
                                                2 * topology_.fabric_requesters().size());
    } else if (info.kind == MemoryKind::link) {
      memory = build_link_port(bind);
    } else {
      memory = std::make_unique<HostMemory>("host", config_.host_side->host, 2);
    }
    memories_.push_back(owned_memories_.emplace_back(std::move(memory)).get());
  }
}

// The cache takes over DRAM's lanes on the fabric.
void Soc::build_cache() {
  const std::optional<MemoryId> l2 = topology_.cache();
  if (!l2) return;
  const SharedMemoryParams& params = config_.shared_memories[memory_map()[*l2].index];
  const std::size_t lanes = topology_.fabric_requesters().size();
  auto cache = std::make_unique<Cache>("cache", params.cache,
                                       Cache::Sizes{params.cache_size(), config_.dram->capacity()},
                                       static_cast<const Sram&>(memory(*l2)), lanes);
  cache->carry_data(false);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const std::size_t core = topology_.fabric_requesters()[lane].core().value_or(0);
    cache->set_partition(lane, core * params.cache.partitions / cores_.size());
  }
  if (config_.gathers_rows()) {
    for (DmaEngine* dma : dmas_) dma->send_rows_to(memory_map()[*memory_map().dram()].range());
  }
  cache_ = cache.get();
  owned_memories_.push_back(std::move(cache));
}

InitiatorSocket& Soc::requester_socket(Unit unit, bool writes) {
  return unit.is_dma() ? dma(unit).socket(Side::fabric, writes)
                       : cores_[unit.index].accesses().socket(Side::fabric, writes);
}

TargetSocket& Soc::memory_socket(MemoryId id, std::size_t port, bool writes) {
  const MemoryInfo& info = memory_map()[id];
  return info.kind == MemoryKind::l1 ? cores_[info.index].l1_socket(writes)
                                     : front_of(id).socket(2 * port + (writes ? 1 : 0));
}

void Soc::build_fabric(const Binder& bind) {
  const std::vector<Unit>& requesters = topology_.fabric_requesters();
  const std::vector<FabricTarget>& targets = topology_.fabric_targets();
  const FabricLayout layout = fabric_layout(config_, topology_);
  fabric_ = make_fabric(config_.fabric, layout);
  network_ = dynamic_cast<NetworkFabric*>(fabric_.get());
  for (const bool writes : {false, true}) {
    for (std::size_t i = 0; i < requesters.size(); ++i) {
      bind(requester_socket(requesters[i], writes), fabric_->input(i, writes));
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      for (std::size_t port = 0; port < layout.port_count(i); ++port) {
        bind(fabric_->output(i, port, writes), memory_socket(targets[i].memory, port, writes));
      }
    }
  }
}

// The cache keeps its lanes apart on its way to DRAM. Only on a network does that cross the fabric.
void Soc::bind_cache_to_dram(const Binder& bind) {
  Memory& dram = memory(*memory_map().dram());
  for (std::size_t port = 0; port < dram.port_count(); ++port) {
    const std::size_t lane = port / 2;
    const bool writes = port % 2 == 1;
    if (network_ == nullptr) {
      bind(cache_->memory_socket(lane, writes), dram.socket(port));
    } else {
      bind(cache_->memory_socket(lane, writes), network_->miss_input(lane, writes));
      bind(network_->miss_output(lane, writes), dram.socket(port));
    }
  }
}

std::unique_ptr<Memory> Soc::build_link_port(const Binder& bind) {
  const std::size_t sockets = 2 * link_engine_count(config_);
  auto port = std::make_unique<LinkPort>("links", config_.links->wires, sockets);
  for (std::size_t i = 0; i < sockets; ++i)
    bind(dma({Unit::Kind::link_dma, i / 2}).socket(Side::local, i % 2 == 1), port->socket(i));
  link_port_ = port.get();
  return port;
}

void Soc::build_host_link(const Binder& bind) {
  pcie_ = std::make_unique<PcieLink>("pcie", config_.host_side->pcie);
  Memory& host = memory(*memory_map().host());
  for (const bool writes : {false, true}) {
    for (std::size_t i = 0; i < config_.host_side->pcie.channels; ++i) {
      bind(dma({Unit::Kind::pcie_dma, i}).socket(Side::local, writes),
           pcie_->device_socket(i, writes));
    }
    bind(pcie_->host_socket(writes), host.socket(writes ? 1 : 0));
  }
}

}  // namespace millrace
