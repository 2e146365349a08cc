#include "sim/soc/tally.hpp"

#include <cmath>

#include "models/cache/cache.hpp"
#include "models/dram/dram_controller.hpp"
#include "models/fabric/noc/network_fabric.hpp"
#include "sim/soc/soc.hpp"
#include "sim/soc/taps.hpp"

namespace millrace {
namespace {

Tally::Block read_unit(const Soc& soc, Unit unit, Time now) {
  const auto block_of = [now](const auto& model, Counters counters) {
    return Tally::Block{.traffic = model.traffic(),
                        .counters = std::move(counters),
                        .time = model.activity().split_at(now)};
  };
  if (unit.is_dma()) return block_of(soc.dma(unit), soc.dma(unit).counters());
  const Core& core = soc.core(unit.index);
  if (unit.kind == Unit::Kind::accesses) return block_of(core.accesses(), {});
  return block_of(core.engine(unit.engine), core.engine(unit.engine).counters());
}

std::uint64_t& count_of(Counter& counter) {
  return std::get<std::uint64_t>(counter.value);
}

void add_blocks(std::vector<Tally::Block>& sums, const std::vector<Tally::Block>& more) {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    Tally::Block& sum = sums[i];
    sum.traffic.merge(more[i].traffic);
    add_counts(sum.counters, more[i].counters);
    sum.data_path_bytes += more[i].data_path_bytes;
    for (const auto share : {&TimeSplit::busy, &TimeSplit::stalled, &TimeSplit::idle})
      sum.time.*share += more[i].time.*share;
  }
}

}  // namespace

Tally read_tally(const Soc& soc, Time now) {
  Tally tally;
  const MemoryMap& map = soc.memory_map();
  for (MemoryId id = 0; id < map.size(); ++id) {
    const Memory& memory = soc.memory(id);
    tally.memories.push_back({memory.traffic(),
                              id == map.dram() ? Counters{} : memory.counters(now),
                              memory.data_path_bytes()});
  }
  if (const Cache* cache = soc.cache()) {
    Tally::Block& memory = tally.memories[*soc.topology().cache()];
    memory.traffic.merge(cache->traffic());
    memory.data_path_bytes += cache->data_path_bytes();
    tally.cache = cache->stats();
  }
  for (const Unit unit : all_units(soc.config())) tally.units.push_back(read_unit(soc, unit, now));
  for (const LinkInfo& link : soc.topology().links())
    tally.links.push_back(tap_of(soc, link).total());
  if (soc.pcie() != nullptr) tally.pcie = soc.pcie()->counters();
  if (soc.network() != nullptr) tally.network = soc.network()->stats();
  if (map.dram()) {
    const DramSystem& dram = static_cast<const DramController&>(soc.memory(*map.dram())).system();
    for (std::size_t i = 0; i < dram.params().channels; ++i)
      tally.channels.push_back(dram.stats_of(i, now));
  }
  return tally;
}

std::uint64_t look_ups_as_requests(const Config& config, Bytes bytes) {
  constexpr std::uint64_t lines_of_a_request = 4;
  return config.has_cache() ? bytes.count() / config.l2()->cache.line.count() / lines_of_a_request
                            : 0;
}

std::uint64_t requests_so_far(const Soc& soc) {
  const auto requests_of = [](const Memory& memory) {
    return memory.traffic().reads.completed() + memory.traffic().writes.completed();
  };
  std::uint64_t requests = 0;
  if (const Cache* const cache = soc.cache())
    requests =
        std::max(requests_of(*cache), look_ups_as_requests(soc.config(), cache->traffic().bytes()));
  for (MemoryId id = 0; id < soc.memory_map().size(); ++id) requests += requests_of(soc.memory(id));
  return requests;
}

Tally emptied(Tally tally) {
  for (Counter& counter : tally.pcie) count_of(counter) = 0;
  for (auto* blocks : {&tally.memories, &tally.units}) {
    for (Tally::Block& block : *blocks) {
      block = {.counters = std::move(block.counters)};
      for (Counter& counter : block.counters) count_of(counter) = 0;
    }
  }
  std::ranges::fill(tally.links, Traffic{});
  tally.network = {std::vector<noc::LinkStats>(tally.network.links.size())};
  std::ranges::fill(tally.channels, dram::ChannelStats{.channels = 0});
  if (tally.cache) tally.cache.emplace();
  return tally;
}

// A count may fall a little, where a model moves what it has booked from one count to another.
std::uint64_t scaled_growth(std::uint64_t later, std::uint64_t earlier, double factor) {
  if (later <= earlier) return 0;
  return static_cast<std::uint64_t>(std::round(static_cast<double>(later - earlier) * factor));
}

void add_growth(Flow& sum, const Flow& later, const Flow& earlier, double factor) {
  sum.bytes += Bytes{scaled_growth(later.bytes.count(), earlier.bytes.count(), factor)};
  sum.latency.add_growth(later.latency, earlier.latency, factor);
  sum.issued = sum.completed();
}

void add_growth(Counters& sum, const Counters& later, const Counters& earlier, double factor) {
  for (std::size_t i = 0; i < sum.size(); ++i) {
    count_of(sum[i]) += scaled_growth(std::get<std::uint64_t>(later[i].value),
                                      std::get<std::uint64_t>(earlier[i].value), factor);
  }
}

void add_growth(noc::NetworkStats& sum, const noc::NetworkStats& later,
                const noc::NetworkStats& earlier, double factor) {
  for (std::size_t i = 0; i < sum.links.size(); ++i) {
    for (const auto count : noc::link_counts)
      sum.links[i].*count += scaled_growth(later.links[i].*count, earlier.links[i].*count, factor);
  }
  sum.packet_latency.add_growth(later.packet_latency, earlier.packet_latency, factor);
}

void add_counts(Counters& sum, const Counters& more) {
  for (std::size_t i = 0; i < sum.size(); ++i)
    count_of(sum[i]) += std::get<std::uint64_t>(more[i].value);
}

void merge(Tally& sum, const Tally& more) {
  add_blocks(sum.memories, more.memories);
  add_blocks(sum.units, more.units);
  for (std::size_t i = 0; i < sum.links.size(); ++i) sum.links[i].merge(more.links[i]);
  add_counts(sum.pcie, more.pcie);
  for (std::size_t i = 0; i < sum.network.links.size(); ++i) {
    for (const auto count : noc::link_counts)
      sum.network.links[i].*count += more.network.links[i].*count;
  }
  sum.network.packet_latency.merge(more.network.packet_latency);
  for (std::size_t i = 0; i < sum.channels.size(); ++i) sum.channels[i].merge(more.channels[i]);
  if (sum.cache) sum.cache->merge(*more.cache);
}

}  // namespace millrace
