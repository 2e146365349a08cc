#include "sim/runtime/fast_forward/credit.hpp"

#include <cmath>
#include <utility>

namespace millrace {
namespace {

double share_of(std::uint64_t owed, Bytes later, Bytes earlier) {
  return later == earlier ? 0 : static_cast<double>(owed) / (later - earlier).real();
}

// Scales what a block counted in the window to the bytes that are owed, and returns the factor.
double scale_block(Tally::Block& block, const Tally::Block& later, const Tally::Block& earlier,
                   Demand::Flows owed) {
  for (const auto& [flow, bytes] :
       {std::pair(&Traffic::reads, owed.read), std::pair(&Traffic::writes, owed.written)}) {
    const Flow& last = later.traffic.*flow;
    const Flow& first = earlier.traffic.*flow;
    add_growth(block.traffic.*flow, last, first, share_of(bytes, last.bytes, first.bytes));
    (block.traffic.*flow).bytes = Bytes{bytes};
  }
  const double factor =
      share_of(owed.read + owed.written, later.traffic.bytes(), earlier.traffic.bytes());
  add_growth(block.counters, later.counters, earlier.counters, factor);
  return factor;
}

void set_counts(Counters& counters,
                std::initializer_list<std::pair<std::string_view, std::uint64_t>> known) {
  for (const auto& [name, count] : known) {
    if (const auto found = std::ranges::find(counters, name, &Counter::name);
        found != counters.end())
      found->value = count;
  }
}

TimeSplit scaled_split(const TimeSplit& later, const TimeSplit& earlier, double factor,
                       Time total) {
  const auto scaled = [&](Time TimeSplit::* share) {
    return Time{scaled_growth((later.*share).count(), (earlier.*share).count(), factor)};
  };
  const Time busy = std::min(total, scaled(&TimeSplit::busy));
  const Time stalled = std::min(total - busy, scaled(&TimeSplit::stalled));
  return {busy, stalled, total - busy - stalled};
}

// Warming takes no time, so it finds no line on its way, and is never blocked.
CacheStats with_timing(CacheStats warming, const CacheStats& later, const CacheStats& earlier,
                       double windows) {
  for (const auto way : {&CacheStats::reads, &CacheStats::writes}) {
    const std::uint64_t merged = (later.*way).merged - (earlier.*way).merged;
    if (merged == 0) continue;
    CacheStats::Lookups& lookups = warming.*way;
    lookups.merged =
        scale_down(lookups.hits, merged, merged + (later.*way).hits - (earlier.*way).hits);
    lookups.hits -= lookups.merged;
  }
  // The cache itself counts the lines that it is left with.
  warming.dirtied = warming.write_backs;
  warming.blocked = Time{scaled_growth(later.blocked.count(), earlier.blocked.count(), windows)};
  return warming;
}

}  // namespace

Credit::Credit(const SteadyWindow& steady, std::uint64_t count, Demand known,
               std::optional<CacheStats> warming)
    : window(steady),
      periods(count),
      time(static_cast<std::uint64_t>(std::ceil(window.period() * static_cast<double>(count)))),
      demand(std::move(known)),
      cache(warming) {}

// Work may rotate over the cores from period to period, so only whole laps are credited.
Credit::Credit(const SteadyWindow& steady, std::uint64_t count)
    : Credit(steady, count, steady.demand()) {
  demand.add(Demand(demand), static_cast<std::int64_t>(count / window.periods()) - 1);
  if (const auto* tail = window.tail(count % window.periods())) demand.add(tail->demand);
}

Tally Credit::tally(const MemoryMap& memories, const Tally& sample_end) const {
  const Tally& later = window.last->tally;
  const Tally& earlier = window.first->tally;
  const double windows = time.real() / window.length().real();
  Tally tally = emptied(later);
  if (later.cache) {
    tally.cache = cache ? with_timing(*cache, *later.cache, *earlier.cache, windows)
                        : later.cache->growth_since(*earlier.cache, windows);
  }
  for (MemoryId id = 0; id < memories.size(); ++id) {
    Tally::Block& memory = tally.memories[id];
    const Tally::Block& sample = sample_end.memories[id];
    const Demand::Flows owed = tally.cache && id == memories.dram()
                                   ? Demand::Flows{tally.cache->read_from_memory().count(),
                                                   tally.cache->written_to_memory().count()}
                                   : demand.memories[id];
    const double factor = scale_block(memory, sample, earlier.memories[id], owed);
    const std::uint64_t peak = static_cast<std::uint64_t>(memories[id].peak_gb_s * to_ns(time));
    memory.data_path_bytes =
        Bytes{std::min(peak, scaled_growth(sample.data_path_bytes.count(),
                                           earlier.memories[id].data_path_bytes.count(), factor))};
    if (id == memories.dram()) {
      for (std::size_t i = 0; i < tally.channels.size(); ++i) {
        tally.channels[i] = sample_end.channels[i].growth_since(earlier.channels[i], factor);
        tally.channels[i].refreshes =
            scaled_growth(later.channels[i].refreshes, earlier.channels[i].refreshes, windows);
      }
    } else if (id == memories.host()) {
      add_growth(tally.pcie, sample_end.pcie, earlier.pcie, factor);
      set_counts(tally.pcie, {{"to_device_bytes", owed.read}, {"to_host_bytes", owed.written}});
    }
  }
  for (std::size_t i = 0; i < tally.units.size(); ++i) {
    Tally::Block& unit = tally.units[i];
    const Demand::OfUnit& owed = demand.units[i];
    scale_block(unit, later.units[i], earlier.units[i], owed.bytes);
    set_counts(unit.counters, {{"descriptors", owed.commands},
                               {"index_bytes", owed.index_bytes},
                               {"multicast_bytes", owed.multicast_bytes},
                               {"tiles", owed.commands},
                               {"macs", owed.macs},
                               {"compute_cycles", owed.compute_cycles}});
    unit.time = scaled_split(later.units[i].time, earlier.units[i].time, windows, time);
  }
  for (std::size_t i = 0; i < tally.links.size(); ++i) {
    for (const auto flow : {&Traffic::reads, &Traffic::writes})
      add_growth(tally.links[i].*flow, later.links[i].*flow, earlier.links[i].*flow, windows);
  }
  add_growth(tally.network, later.network, earlier.network, windows);
  return tally;
}

TimeByCause Credit::path() const {
  TimeByCause waits;
  waits.add_like(window.path(), time.real());
  return waits;
}

}  // namespace millrace
