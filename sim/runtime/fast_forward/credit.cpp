#include "sim/runtime/fast_forward/credit.hpp"

#include <cmath>

namespace millrace {
namespace {

double share_of(std::uint64_t owed, Bytes later, Bytes earlier) {
  return owed == 0 ? 0 : static_cast<double>(owed) / (later - earlier).real();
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

}  // namespace

// Work may rotate over the cores from period to period, so only whole laps are credited.
Credit::Credit(const SteadyWindow& steady, std::uint64_t count)
    : window(steady),
      periods(count),
      time(static_cast<std::uint64_t>(std::ceil(window.period() * static_cast<double>(count)))),
      demand(window.demand()) {
  demand.add(Demand(demand), static_cast<std::int64_t>(count / window.periods()) - 1);
  demand.add(window.tail(count % window.periods()).demand());
}

Tally Credit::tally(const MemoryMap& memories) const {
  const Tally& later = window.last->tally;
  const Tally& earlier = window.first->tally;
  const double windows = time.real() / window.length().real();
  Tally tally = emptied(later);
  for (MemoryId id = 0; id < memories.size(); ++id) {
    Tally::Block& memory = tally.memories[id];
    const Demand::Flows owed = demand.memories[id];
    const double factor = scale_block(memory, later.memories[id], earlier.memories[id], owed);
    const std::uint64_t peak = static_cast<std::uint64_t>(memories[id].peak_gb_s * to_ns(time));
    memory.data_path_bytes =
        Bytes{std::min(peak, scaled_growth(later.memories[id].data_path_bytes.count(),
                                           earlier.memories[id].data_path_bytes.count(), factor))};
    if (id == memories.dram()) {
      for (std::size_t i = 0; i < tally.channels.size(); ++i)
        tally.channels[i] = later.channels[i].growth_since(earlier.channels[i], factor);
    } else if (id == memories.host()) {
      add_growth(tally.pcie, later.pcie, earlier.pcie, factor);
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

// The two snapshots may lie on different chains of tasks, so a cause can seem to have lost time.
TimeByCause Credit::path() const {
  TimeByCause growth;
  window.last->path.for_each(
      [&](Cause cause, double total) { growth.add(cause, total - window.first->path[cause]); });
  TimeByCause waits;
  waits.add_like(growth, time.real());
  return waits;
}

}  // namespace millrace
