#include "models/dram/channel_stats.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace millrace::dram {
namespace {

template <class Combine>
ChannelStats combined(ChannelStats stats, const ChannelStats& other, Combine combine) {
  using Stats = ChannelStats;
  for (const Direction direction : {reading, writing}) {
    stats.bursts[direction] = combine(stats.bursts[direction], other.bursts[direction]);
    stats.queued[direction] = combine(stats.queued[direction], other.queued[direction]);
  }
  stats.wanted = combine(stats.wanted, other.wanted);
  for (const auto count :
       {&Stats::channels, &Stats::row_hits, &Stats::row_misses, &Stats::row_conflicts,
        &Stats::turnarounds, &Stats::refreshes, &Stats::forwarded, &Stats::merged,
        &Stats::read_modify_writes, &Stats::decisions}) {
    stats.*count = combine(stats.*count, other.*count);
  }
  return stats;
}

double ratio(double part, double whole) {
  return whole == 0 ? 0.0 : part / whole;
}

std::uint64_t all_bursts(const ChannelRun& run) {
  return run.stats.bursts[reading] + run.stats.bursts[writing];
}

Bytes moved_bytes(const ChannelRun& run) {
  return run.params.burst_size() * all_bursts(run);
}

double mean_queue(const ChannelRun& run, Direction direction) {
  const double ticks = run.end.real() / run.params.tck.real() * ticks_per_cycle;
  return ratio(static_cast<double>(run.stats.queued[direction]),
               ticks * static_cast<double>(run.stats.channels));
}

double mean_refresh_ns(const ChannelRun& run) {
  const DramParams& params = run.params;
  const Cycles bank_cycles =
      params.controller.refresh == DramPolicyParams::Refresh::per_bank
          ? params.timing.rfc_pb * run.stats.refreshes
          : params.timing.rfc * run.stats.refreshes * params.banks_per_rank();
  return bank_cycles.real() * to_ns(params.tck) /
         static_cast<double>(run.stats.channels * params.banks_per_channel());
}

}  // namespace

void ChannelStats::merge(const ChannelStats& other) {
  *this = combined(*this, other, std::plus{});
}

ChannelStats ChannelStats::offset_from(const ChannelStats& other) const {
  ChannelStats offset = combined(*this, other, std::minus{});
  const auto most_common = std::ranges::max(
      {&ChannelStats::row_hits, &ChannelStats::row_misses, &ChannelStats::row_conflicts}, {},
      [this](auto count) { return this->*count; });
  offset.*most_common += offset.bursts[reading] + offset.bursts[writing] - offset.row_hits -
                         offset.row_misses - offset.row_conflicts;
  return offset;
}

ChannelStats ChannelStats::growth_since(const ChannelStats& earlier, double factor) const {
  const auto scaled = [factor]<class Count>(Count later, Count before) {
    const Count growth = std::max(later, before) - before;
    if constexpr (std::is_same_v<Count, Bytes>) {
      return Bytes{static_cast<std::uint64_t>(std::round(growth.real() * factor))};
    } else {
      return static_cast<Count>(std::round(static_cast<double>(growth) * factor));
    }
  };
  // Against nothing, this makes the hits, misses and conflicts add up to the bursts.
  return combined(*this, earlier, scaled).offset_from({.channels = 0});
}

const CounterTable<ChannelRun>& ChannelRun::counter_table() {
  static const CounterTable<ChannelRun> table{
      {"wanted_bytes", "B", "Requested bytes that crossed the pins.",
       [](const ChannelRun& run) { return run.stats.wanted.count(); }},
      {"moved_bytes", "B",
       "All bytes that crossed the pins: also padding, and the reads of read-modify-writes.",
       [](const ChannelRun& run) { return moved_bytes(run).count(); }},
      {"wanted_gb_s", "GB/s", "Bandwidth in wanted bytes.",
       [](const ChannelRun& run) { return gb_per_s(run.stats.wanted, run.end); }},
      {"moved_gb_s", "GB/s", "Bandwidth in moved bytes.",
       [](const ChannelRun& run) { return gb_per_s(moved_bytes(run), run.end); }},
      {"read_bursts", "", "Read commands.",
       [](const ChannelRun& run) { return run.stats.bursts[reading]; }},
      {"write_bursts", "", "Write commands.",
       [](const ChannelRun& run) { return run.stats.bursts[writing]; }},
      {"row_hits", "", "Bursts that found their row open.",
       [](const ChannelRun& run) { return run.stats.row_hits; }},
      {"row_misses", "", "Bursts that found their bank closed.",
       [](const ChannelRun& run) { return run.stats.row_misses; }},
      {"row_conflicts", "", "Bursts for which another row had to be closed.",
       [](const ChannelRun& run) { return run.stats.row_conflicts; }},
      {"row_hit_rate", "ratio", "Row hits over all bursts.",
       [](const ChannelRun& run) {
         return ratio(static_cast<double>(run.stats.row_hits),
                      static_cast<double>(all_bursts(run)));
       }},
      {"turnarounds", "", "Changes of a data bus between reading and writing.",
       [](const ChannelRun& run) { return run.stats.turnarounds; }},
      {"refreshes", "", "Refresh commands.",
       [](const ChannelRun& run) { return run.stats.refreshes; }},
      {"refresh_ns", "ns", "The time that a bank spent refreshing, on average.",
       [](const ChannelRun& run) { return mean_refresh_ns(run); }},
      {"read_queue_mean", "", "Bursts in a read queue, on average over the run.",
       [](const ChannelRun& run) { return mean_queue(run, reading); }},
      {"write_queue_mean", "", "Bursts in a write queue, on average over the run.",
       [](const ChannelRun& run) { return mean_queue(run, writing); }},
      {"forwarded_reads", "", "Read bursts answered from the write queue.",
       [](const ChannelRun& run) { return run.stats.forwarded; }},
      {"merged_writes", "", "Write bursts absorbed by a queued write to the same address.",
       [](const ChannelRun& run) { return run.stats.merged; }},
      {"read_modify_writes", "", "Write bursts that had to be read first.",
       [](const ChannelRun& run) { return run.stats.read_modify_writes; }},
  };
  return table;
}

}  // namespace millrace::dram
