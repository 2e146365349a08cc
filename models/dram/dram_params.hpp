#pragma once

#include <string>
#include <vector>

#include "models/kit/base/parameters.hpp"

namespace millrace {

// The device's timing rules. parameters() describes each.
struct DramTimingParams {
  static constexpr Cycles required = Cycles::max();

  Cycles burst = required, burst_l;
  Cycles cl = required, cwl = required;
  Cycles rcd_rd = required, rcd_wr = required;
  Cycles rp = required, rp_ab = required, ras = required, rc = required;
  Cycles rrd_s = required, rrd_l = required, faw = required;
  Cycles ccd_s = required, ccd_l = required, ccd_s_wr = required, ccd_l_wr = required;
  Cycles wtr_s = required, wtr_l = required, rtw = required, rtrs = 2_cycles;
  Cycles wr = required, rtp = required, ppd;
  Cycles rfc = required, refi = required, rfc_pb, rrefd;
  Cycles aad, wckpst;

  Parameters parameters();
};

// How commands reach the device. Lengths are in cycles.
struct DramCommandParams {
  bool row_bus = false;
  double activate = 1, precharge = 1, column = 1, refresh = 1;
  bool clock_sync = false;

  Parameters parameters();
};

struct DramPolicyParams {
  enum class Scheduler { fr_fcfs, fcfs };
  enum class PagePolicy { open, closed };
  enum class Refresh { all_bank, per_bank, off };
  enum class PartialWrites { read_modify_write, masked };

  Scheduler scheduler = Scheduler::fr_fcfs;
  PagePolicy page_policy = PagePolicy::open;
  Refresh refresh = Refresh::all_bank;
  PartialWrites partial_writes = PartialWrites::read_modify_write;
  std::uint64_t read_queue = 32, write_queue = 32;
  std::uint64_t write_high = 26, write_low = 6;
  std::uint64_t starvation_limit = 512;
  std::uint64_t port_queue = 256;
  Bytes port_turn = 2_KiB;
  Bytes min_access;
  bool partial_writes_block = false;
  bool units = false;
  Delay latency = Cycles{};
  bool lockstep = true;
  std::uint64_t force_joins_after = 1'000'000;

  Parameters parameters();
};

// The energy of the device's commands. The defaults are those of HBM2.
struct DramEnergyParams {
  double activate_pj = 909;
  double read_pj_per_byte = 27.84, write_pj_per_byte = 27.84;
  double refresh_pj = 30420;
  double background_mw = 33;

  Parameters parameters();
};

struct DramParams {
  std::uint64_t channels = 1, pseudo_channels = 1, ranks = 1;
  std::uint64_t bank_groups = 0, banks_per_group = 0, rows = 0, columns = 0;
  std::uint64_t data_bus_bits = 0, burst_length = 0;
  Time tck;
  DramTimingParams timing;
  DramCommandParams commands;
  std::vector<std::string> mapping = {"byte",   "pseudo_channel", "bank_group", "channel",
                                      "column", "bank",           "rank",       "row"};
  std::vector<std::string> hash;
  DramPolicyParams controller;
  DramEnergyParams energy;
  double interface_mm2_per_bit = 0.0146;
  // The share of a refresh interval that has passed at time 0, below 1. No design sets it, so it is
  // no key.
  double refresh_phase = 0;

  static constexpr std::uint64_t most_banks_per_channel = 256;

  Parameters parameters();
  // Throws a ParameterError for values that do not go together.
  void check() const;

  Clock clock() const { return Clock::from_period(tck); }
  Bytes burst_size() const { return Bytes{data_bus_bits / 8 * burst_length}; }
  // The smallest access: a whole number of bursts.
  Bytes access_size() const;
  std::uint64_t banks_per_rank() const { return bank_groups * banks_per_group; }
  // Each pseudo-channel has ranks of its own.
  std::uint64_t ranks_per_channel() const { return pseudo_channels * ranks; }
  std::uint64_t banks_per_channel() const { return ranks_per_channel() * banks_per_rank(); }
  Bytes capacity() const;
  double peak_gb_s() const;
  // The latency of one burst from a closed row.
  Time idle_read_latency() const;
};

}  // namespace millrace
