#include "sim/soc/collect.hpp"

#include <algorithm>

#include "models/cache/cache.hpp"
#include "sim/soc/soc.hpp"
#include "sim/soc/taps.hpp"

namespace millrace {
namespace {

// Reports the memories from `first` up to `end` as one. If they are several, all their counters
// must be counts, which add up.
MemoryResult collect_memory(const Soc& soc, MemoryId first, MemoryId end, Time time) {
  const MemoryInfo& info = soc.memory_map()[first];
  MemoryResult result{.name = info.group(),
                      .kind = info.kind,
                      .index = info.index,
                      .counters = soc.memory(first).counters(time),
                      .channels = soc.memory(first).channel_counters(time)};
  Traffic traffic;
  for (MemoryId id = first; id < end; ++id) {
    const Memory& memory = soc.memory(id);
    traffic.merge(memory.traffic());
    result.data_path_bytes += memory.data_path_bytes();
    result.peak_gb_s += memory.peak_gb_s();
    if (id == first) continue;
    const Counters more = memory.counters(time);
    for (std::size_t i = 0; i < more.size(); ++i) {
      std::get<std::uint64_t>(result.counters[i].value) += std::get<std::uint64_t>(more[i].value);
    }
  }
  if (first == soc.topology().cache()) {
    const Cache* cache = soc.cache();
    traffic.merge(cache->traffic());
    result.data_path_bytes += cache->data_path_bytes();
    std::ranges::move(cache->counters(time), std::back_inserter(result.counters));
  }
  result.traffic = summarise(traffic);
  return result;
}

// A result lists the memories from the host inwards.
void collect_memories(const Soc& soc, Result& result) {
  const MemoryMap& map = soc.memory_map();
  for (const MemoryKind kind :
       {MemoryKind::host, MemoryKind::dram, MemoryKind::l2, MemoryKind::sram}) {
    for (MemoryId id = 0; id < map.l1_of(0); ++id) {
      if (map[id].kind == kind)
        result.memories.push_back(collect_memory(soc, id, id + 1, result.time));
    }
  }
  result.memories.push_back(collect_memory(soc, map.l1_of(0), map.size(), result.time));
}

void collect_links(const Soc& soc, Result& result) {
  for (const LinkInfo& link : soc.topology().links()) {
    result.links.push_back({link, summarise(tap_of(soc, link).total())});
  }
  if (const PcieLink* pcie = soc.pcie()) result.pcie = pcie->counters();
}

void collect_requesters(const Soc& soc, Result& result) {
  const Config& config = soc.config();
  for (const Unit unit : dma_units(config)) {
    const DmaEngine& dma = soc.dma(unit);
    result.requesters.push_back({unit.name(config), unit, summarise(dma.traffic()),
                                 dma.index_bytes(), dma.activity().split_at(result.time),
                                 dma.counters()});
    if (!unit.core()) continue;
    const AccessUnit& accesses = soc.core(unit.index).accesses();
    const Unit of_accesses{Unit::Kind::accesses, unit.index};
    result.requesters.push_back({of_accesses.name(config), of_accesses,
                                 summarise(accesses.traffic()), Bytes{},
                                 accesses.activity().split_at(result.time)});
    for (std::size_t i = 0; i < config.cores[unit.index].engines.size(); ++i) {
      const Engine& engine = soc.core(unit.index).engine(i);
      const Unit of_engine{Unit::Kind::engine, unit.index, i};
      result.requesters.push_back({of_engine.name(config), of_engine, summarise(engine.traffic()),
                                   Bytes{}, engine.activity().split_at(result.time),
                                   engine.counters()});
    }
  }
}

}  // namespace

void collect(const Soc& soc, Result& result) {
  collect_memories(soc, result);
  if (soc.cache() != nullptr) result.cache = soc.cache()->stats();
  collect_links(soc, result);
  collect_requesters(soc, result);
}

}  // namespace millrace
