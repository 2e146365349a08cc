#include "models/dram/channel_stats.hpp"

namespace millrace::dram {

void ChannelStats::merge(const ChannelStats& other) {
  channels += other.channels;
  for (const Direction direction : {reading, writing}) {
    bursts[direction] += other.bursts[direction];
    queued[direction] += other.queued[direction];
  }
  wanted += other.wanted;
  row_hits += other.row_hits;
  row_misses += other.row_misses;
  row_conflicts += other.row_conflicts;
  turnarounds += other.turnarounds;
  refreshes += other.refreshes;
  forwarded += other.forwarded;
  merged += other.merged;
  read_modify_writes += other.read_modify_writes;
  decisions += other.decisions;
}

Counters ChannelStats::counters(const DramParams& params, Time end) const {
  const auto ratio = [](double part, double whole) { return whole == 0 ? 0.0 : part / whole; };
  const std::uint64_t all_bursts = bursts[reading] + bursts[writing];
  const Bytes moved = params.burst_size() * all_bursts;
  const double ticks = end.real() / params.tck.real() * ticks_per_cycle;
  const auto occupancy = [&](Direction direction) {
    return ratio(static_cast<double>(queued[direction]), ticks * static_cast<double>(channels));
  };
  const Cycles bank_cycles = params.controller.refresh == DramPolicyParams::Refresh::per_bank
                                 ? params.timing.rfc_pb * refreshes
                                 : params.timing.rfc * refreshes * params.banks_per_rank();
  const double refresh_ns = bank_cycles.real() * to_ns(params.tck) /
                            static_cast<double>(channels * params.banks_per_channel());
  return {
      {"wanted_bytes", wanted.count(), "Requested bytes that crossed the pins."},
      {"moved_bytes", moved.count(),
       "All bytes that crossed the pins: also padding, and the reads of read-modify-writes."},
      {"wanted_gb_s", gb_per_s(wanted, end), "Bandwidth in wanted bytes."},
      {"moved_gb_s", gb_per_s(moved, end), "Bandwidth in moved bytes."},
      {"read_bursts", bursts[reading], "Read commands."},
      {"write_bursts", bursts[writing], "Write commands."},
      {"row_hits", row_hits, "Bursts that found their row open."},
      {"row_misses", row_misses, "Bursts that found their bank closed."},
      {"row_conflicts", row_conflicts, "Bursts for which another row had to be closed."},
      {"row_hit_rate", ratio(static_cast<double>(row_hits), static_cast<double>(all_bursts)),
       "Row hits over all bursts."},
      {"turnarounds", turnarounds, "Changes of a data bus between reading and writing."},
      {"refreshes", refreshes, "Refresh commands."},
      {"refresh_ns", refresh_ns, "The time that a bank spent refreshing, on average."},
      {"read_queue_mean", occupancy(reading), "Bursts in a read queue, on average over the run."},
      {"write_queue_mean", occupancy(writing), "Bursts in a write queue, on average over the run."},
      {"forwarded_reads", forwarded, "Read bursts answered from the write queue."},
      {"merged_writes", merged, "Write bursts absorbed by a queued write to the same address."},
      {"read_modify_writes", read_modify_writes, "Write bursts that had to be read first."},
  };
}

}  // namespace millrace::dram
