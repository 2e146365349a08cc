#include "sim/soc/collect.hpp"

#include <algorithm>

#include "sim/result/network/network_result.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

void add_channels(const DramParams& params, const Tally& tally, Time time, MemoryResult& dram) {
  dram::ChannelStats total{.channels = 0};
  for (const dram::ChannelStats& channel : tally.channels) {
    total.merge(channel);
    dram.channels.push_back(read_counters(dram::ChannelRun{channel, params, time}));
  }
  dram.counters = read_counters(dram::ChannelRun{total, params, time});
}

// Reports the memories from `first` up to `end` as one.
MemoryResult collect_memory(const Soc& soc, const Tally& tally, MemoryId first, MemoryId end,
                            Time time) {
  const MemoryInfo& info = soc.memory_map()[first];
  MemoryResult result{.name = info.group(),
                      .kind = info.kind,
                      .index = info.index,
                      .counters = tally.memories[first].counters};
  Traffic traffic;
  for (MemoryId id = first; id < end; ++id) {
    const Tally::Block& memory = tally.memories[id];
    traffic.merge(memory.traffic);
    result.data_path_bytes += memory.data_path_bytes;
    result.peak_gb_s += soc.memory(id).peak_gb_s();
    if (id != first) add_counts(result.counters, memory.counters);
  }
  if (info.kind == MemoryKind::dram) add_channels(*soc.config().dram, tally, time, result);
  if (first == soc.topology().cache())
    std::ranges::move(tally.cache->counters(), std::back_inserter(result.counters));
  result.traffic = summarise(traffic);
  return result;
}

// A result lists the memories from the host inwards.
void collect_memories(const Soc& soc, const Tally& tally, Result& result) {
  const MemoryMap& map = soc.memory_map();
  for (const MemoryKind kind :
       {MemoryKind::host, MemoryKind::dram, MemoryKind::l2, MemoryKind::sram}) {
    for (MemoryId id = 0; id < map.l1_of(0); ++id) {
      if (map[id].kind == kind)
        result.memories.push_back(collect_memory(soc, tally, id, id + 1, result.time));
    }
  }
  result.memories.push_back(collect_memory(soc, tally, map.l1_of(0), map.size(), result.time));
}

// A result lists the requesters core by core, and then the shared DMA engines.
void collect_requesters(const Config& config, const Tally& tally, Result& result) {
  const std::vector<Unit> units = all_units(config);
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Tally::Block& block = tally.units[i];
    const Bytes index_bytes{
        units[i].is_dma() ? static_cast<std::uint64_t>(counter_value(block.counters, "index_bytes"))
                          : 0};
    result.requesters.push_back({units[i].name(config), units[i], summarise(block.traffic),
                                 index_bytes, block.time, block.counters});
  }
  std::ranges::stable_sort(result.requesters, {}, [](const RequesterResult& requester) {
    return requester.unit->core().value_or(SIZE_MAX);
  });
}

}  // namespace

void collect(const Soc& soc, const Tally& tally, Result& result) {
  collect_memories(soc, tally, result);
  result.cache = tally.cache;
  const std::vector<LinkInfo>& links = soc.topology().links();
  for (std::size_t i = 0; i < links.size(); ++i)
    result.links.push_back({links[i], summarise(tally.links[i])});
  if (const std::optional<MemoryId> id = soc.memory_map().link()) {
    const LinkInfo info{.name = soc.memory_map()[*id].name,
                        .kind = LinkKind::chips,
                        .peak_gb_s = soc.config().links->wires.peak_gb_s()};
    result.links.push_back({info, summarise(tally.memories[*id].traffic)});
    result.interconnect = tally.memories[*id].counters;
  }
  result.pcie = tally.pcie;
  if (soc.network() != nullptr) result.network = summarise(soc.config().fabric, tally.network);
  collect_requesters(soc.config(), tally, result);
}

}  // namespace millrace
