#include "sim/compile/tiling/dram_streams.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/dram/address_map.hpp"
#include "models/dram/dram_params.hpp"

namespace millrace {

DramStreams::DramStreams(const DramParams& dram) {
  const DramPolicyParams& policy = dram.controller;
  const DramTimingParams& timing = dram.timing;
  if (policy.refresh == DramPolicyParams::Refresh::all_bank) {
    refresh_ = timing.refi.real() / (timing.refi - timing.rfc).real();
    refi_ns_ = to_ns(dram.tck * timing.refi.count());
    rfc_ns_ = to_ns(dram.tck * timing.rfc.count());
  }

  const AddressMap map(dram);
  std::set<std::uint32_t> banks;
  const std::uint64_t bursts = std::min(policy.read_queue * dram.channels,
                                        dram.capacity().count() / dram.burst_size().count());
  for (std::uint64_t burst = 0; burst < std::min<std::uint64_t>(bursts, 4096); ++burst)
    banks.insert(map.locate(burst).bank);
  bank_sets_ = static_cast<double>(dram.banks_per_channel()) / static_cast<double>(banks.size());

  // The scheduler serves all that its queue has for the open rows before it changes them.
  const double queue_ns =
      (dram.burst_size() * (policy.read_queue * dram.channels)).real() / dram.peak_gb_s();
  const double miss_ns = to_ns(dram.tck * (timing.rp + timing.rcd_rd).count());
  miss_ = miss_ns / queue_ns;

  // It finds that its bank has just opened another row, and it has its share of refresh.
  const double idle_ns = to_ns(dram.idle_read_latency());
  lag_ns_ = (idle_ns + to_ns(dram.tck * timing.rc.count())) * refresh_ - idle_ns;

  // A run keeps one channel waiting, unless it finds the rows of the run before.
  const double row_bytes = static_cast<double>(dram.columns * dram.data_bus_bits) / 8;
  run_ns_ = miss_ns / static_cast<double>(dram.channels);
  byte_ns_ = run_ns_ / (row_bytes * static_cast<double>(banks.size()));
}

double DramStreams::with_refreshes(double ns) const {
  return ns + std::floor(ns / (refi_ns_ - rfc_ns_)) * rfc_ns_;
}

double DramStreams::opening_ns(double runs, double span) const {
  return std::min(runs * run_ns_, span * byte_ns_);
}

double DramStreams::slowdown(double streams) const {
  const double others = streams - 1;
  return refresh_ * (1 + miss_ * others / (others + bank_sets_ - 1 + 1e-9));
}

}  // namespace millrace
