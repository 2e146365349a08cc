#pragma once

#include <array>

#include "models/dram/dram_params.hpp"
#include "models/dram/tick.hpp"
#include "models/kit/stats/counters.hpp"

namespace millrace::dram {

// What one channel did, or several together. ChannelRun describes each figure.
struct ChannelStats {
  std::uint64_t channels = 1;
  std::array<std::uint64_t, 2> bursts{};
  Bytes wanted;
  std::uint64_t row_hits = 0, row_misses = 0, row_conflicts = 0;
  std::uint64_t turnarounds = 0, refreshes = 0;
  std::uint64_t forwarded = 0, merged = 0, read_modify_writes = 0;
  std::array<Tick, 2> queued{};  // the time in the queue, summed over bursts
  std::uint64_t decisions = 0;

  void merge(const ChannelStats& other);
  // Returns what must be merged into `other` to give these statistics. Counts may wrap around.
  // Bursts that are not yet classed as hit, miss or conflict go to the most common class.
  ChannelStats offset_from(const ChannelStats& other) const;
  // Returns `factor` times what was counted since these statistics were `earlier`, to be merged.
  ChannelStats growth_since(const ChannelStats& earlier, double factor) const;
};

// The statistics at the end of a run, with the other values from which the counters are computed.
struct ChannelRun {
  ChannelStats stats;
  const DramParams& params;
  Time end;

  static const CounterTable<ChannelRun>& counter_table();
};

}  // namespace millrace::dram
