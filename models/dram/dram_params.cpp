#include "models/dram/dram_params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/dram/address_map.hpp"
#include "models/dram/timing_floors.hpp"

namespace millrace {
namespace {

constexpr Cycles longest_timing{100'000};

// Gives a timing its role: if an ideal DRAM has to keep its clock, the timing takes its least
// value.
constexpr KeyRole shortest(int order = 0) {
  return {.ideal = ideal::Least{}, .ideal_if = IdealIf::clock_stays, .ideal_order = order};
}

Parameter rule(const char* key, Cycles& value, const char* description, KeyRole role = shortest(),
               Cycles min = {}, Cycles max = longest_timing) {
  return {key, param::CycleCount{&value, min, max}, description, role};
}

void check_organisation(const DramParams& dram) {
  if (dram.columns % dram.burst_length != 0) {
    throw ParameterError("columns", fmt::format("{} is not a multiple of burst_length, which is {}",
                                                dram.columns, dram.burst_length));
  }
  if (dram.banks_per_channel() > DramParams::most_banks_per_channel) {
    throw ParameterError(
        "ranks", fmt::format("{} ranks in {} pseudo-channels make {} banks in a channel; at most "
                             "{} are allowed",
                             dram.ranks, dram.pseudo_channels, dram.banks_per_channel(),
                             DramParams::most_banks_per_channel));
  }
  const Bytes access = dram.controller.min_access;
  if (access.count() % dram.burst_size().count() != 0 ||
      dram.capacity().count() % dram.access_size().count() != 0) {
    throw ParameterError("controller.min_access",
                         fmt::format("{} B must be 0, or a multiple of the burst of {} B that "
                                     "divides the capacity",
                                     access.count(), dram.burst_size().count()));
  }
}

void check_commands(const DramParams& dram) {
  DramCommandParams commands = dram.commands;
  for (const Parameter& parameter : commands.parameters()) {
    const auto* length = std::get_if<param::Real>(&parameter.field);
    if (length != nullptr && std::fmod(*length->value, 0.5) != 0) {
      throw ParameterError("commands." + parameter.key,
                           fmt::format("{} is not a multiple of 0.5", *length->value));
    }
  }
  const Cycles aad = dram.timing.aad;
  const Cycles fewest{static_cast<std::uint64_t>(std::ceil(commands.activate))};
  const Cycles longest = std::min(dram.timing.rcd_rd, dram.timing.rcd_wr);
  if (aad != Cycles{} && (aad < fewest || aad > longest)) {
    throw ParameterError("timing.AAD",
                         fmt::format("{} must be 0, or from commands.activate ({}) to the lesser "
                                     "of RCD_RD and RCD_WR ({})",
                                     aad.count(), fewest.count(), longest.count()));
  }
}

void check_refresh(const DramParams& dram) {
  using Refresh = DramPolicyParams::Refresh;
  const DramTimingParams& timing = dram.timing;
  if (dram.controller.refresh == Refresh::off) return;
  const bool per_bank = dram.controller.refresh == Refresh::per_bank;
  if (per_bank && timing.rfc_pb == Cycles{}) {
    throw ParameterError("controller.refresh",
                         "per_bank needs timing.RFC_PB, which this device does not give; allowed "
                         "without it: all_bank, off");
  }
  // With less than this, no row could be opened and closed again between two refreshes.
  const auto slot = static_cast<std::uint64_t>(std::ceil(dram.commands.refresh)) + 1;
  const Cycles commands{dram.ranks_per_channel() * slot};
  const Cycles spacing = std::max({timing.rrefd, timing.rrd_l, timing.rrd_s, commands});
  const Cycles busy = timing.rp_ab + std::max(timing.rp, timing.ras) +
                      (per_bank ? std::max(timing.rfc_pb, spacing * 2 * dram.banks_per_rank())
                                : timing.rfc + commands);
  if (timing.refi <= busy) {
    throw ParameterError("timing.REFI",
                         fmt::format("{} leaves no time between refreshes; it must be above {}",
                                     timing.refi.count(), busy.count()));
  }
}

}  // namespace

Parameters DramTimingParams::parameters() {
  return {
      rule("burst", burst, "How long one burst holds the data bus.", shortest(-1), 1_cycles,
           256_cycles),
      rule("burst_L", burst_l,
           "The burst's length in the write-to-read delay within a bank group, where that is "
           "longer (LPDDR5). 0: as `burst`."),
      rule("CL", cl, "Read command to its first data.", shortest(-1), 1_cycles),
      rule("CWL", cwl, "Write command to its first data.", shortest(-1), 1_cycles),
      rule("RCD_RD", rcd_rd, "Activate to read."),
      rule("RCD_WR", rcd_wr, "Activate to write."),
      rule("RP", rp, "Precharge to activate."),
      rule("RP_AB", rp_ab, "Precharge of all banks to refresh."),
      rule("RAS", ras, "Activate to precharge."),
      rule("RC", rc, "Activate to activate in one bank."),
      rule("RRD_S", rrd_s, "Activate to activate in another bank group."),
      rule("RRD_L", rrd_l, "Activate to activate in one bank group."),
      rule("FAW", faw, "The window in which a rank takes at most four activates."),
      rule("CCD_S", ccd_s, "Read to read in another bank group."),
      rule("CCD_L", ccd_l, "Read to read in one bank group."),
      rule("CCD_S_WR", ccd_s_wr, "Write to write in another bank group."),
      rule("CCD_L_WR", ccd_l_wr, "Write to write in one bank group."),
      rule("WTR_S", wtr_s, "End of write data to a read in another bank group."),
      rule("WTR_L", wtr_l, "End of write data to a read in the same bank group."),
      rule("RTW", rtw,
           "Read command to write command. It is stretched if the data would leave no idle cycle "
           "between them."),
      rule("RTRS", rtrs, "Idle cycles on the data bus between two ranks."),
      rule("WR", wr, "End of write data to precharge."),
      rule("RTP", rtp, "Read to precharge."),
      rule("PPD", ppd, "Precharge to precharge in one rank."),
      // An ideal DRAM does not refresh, and its data clock never stops.
      rule("RFC", rfc, "How long an all-bank refresh takes.", no_role),
      rule("REFI", refi, "The interval in which each bank is refreshed once.", no_role, 1_cycles,
           Cycles{1'000'000'000}),
      rule("RFC_PB", rfc_pb, "How long a per-bank refresh takes. 0: the device has none.", no_role),
      rule("RREFD", rrefd, "Per-bank refresh to an activate or refresh of another bank.", no_role),
      rule("AAD", aad,
           "Where an activate is two commands (LPDDR5), the most cycles between them. 0: it is "
           "one."),
      rule("WCKPST", wckpst,
           "With `commands.clock_sync`, how long the data clock runs on after a burst.", no_role),
  };
}

Parameters DramCommandParams::parameters() {
  return {
      {"row_bus", param::Flag{&row_bus},
       "Row commands have a bus of their own (HBM). A channel's pseudo-channels share its buses.",
       KeyRole{.ideal = ideal::Most{}, .ideal_if = IdealIf::clock_stays, .ideal_order = -2}},
      {"activate", param::Real{&activate, 1, 8}, "Cycles that an activate holds its bus.",
       shortest(-3)},
      {"precharge", param::Real{&precharge, 0.5, 8},
       "Cycles that a precharge holds its bus. At 0.5 it may start on either clock edge.",
       shortest(-3)},
      {"column", param::Real{&column, 1, 8}, "Cycles that a read or write holds its bus.",
       shortest(-3)},
      {"refresh", param::Real{&refresh, 0.5, 8}, "Cycles that a refresh holds its bus.", no_role},
      {"clock_sync", param::Flag{&clock_sync},
       "Once the data clock has stopped, a CAS command must precede a read or write (LPDDR5).",
       shortest(-2)},
  };
}

Parameters DramPolicyParams::parameters() {
  return {
      {"scheduler", param::Choice{&scheduler, {"fr_fcfs", "fcfs"}},
       "`fr_fcfs` serves the oldest request whose next command is ready, reads and writes in "
       "batches. `fcfs` serves them in order of arrival.",
       KeyRole{.ideal = ideal::Option{"fr_fcfs"}, .ideal_order = 3}},
      {"page_policy", param::Choice{&page_policy, {"open", "closed"}},
       "`open` keeps a row until another is needed. `closed` precharges after every burst.",
       KeyRole{.ideal = ideal::Option{"open"}, .ideal_order = 3}},
      {"refresh", param::Choice{&refresh, {"all_bank", "per_bank", "off"}},
       "Whether a refresh stops a whole rank or one bank at a time.",
       KeyRole{.ideal = ideal::Option{"off"}, .ideal_order = 2}},
      {"partial_writes", param::Choice{&partial_writes, {"read_modify_write", "masked"}},
       "Whether a write of less than the smallest access first reads it, or uses a data mask.",
       KeyRole{.ideal = ideal::Option{"masked"}, .ideal_order = 6}},
      {"partial_writes_block", param::Flag{&partial_writes_block},
       "Whether a port that takes a write with a partial access takes nothing more until it is "
       "done.",
       KeyRole{.ideal = ideal::Least{}, .ideal_order = 6}},
      {"read_queue", param::Count{&read_queue, 1, 4096}, "Read bursts that wait in each channel.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 5}},
      {"write_queue", param::Count{&write_queue, 1, 4096},
       "Write bursts that wait in each channel.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 5}},
      {"write_high", param::Count{&write_high, 1, 4096},
       "This many waiting writes start a drain. If `write_queue` is smaller, both watermarks "
       "shrink in proportion.",
       no_role},
      {"write_low", param::Count{&write_low, 0, 4095},
       "With this many writes or fewer, a waiting read ends the drain. The default gives way to a "
       "lower `write_high`.",
       no_role},
      {"starvation_limit", param::Count{&starvation_limit, 1, 1'000'000'000},
       "Bursts that may pass a request which waits for the other direction or for another row.",
       no_role},
      {"port_queue", param::Count{&port_queue, 1, 65536},
       "Packets that each port holds, from acceptance to response.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 4}},
      {"port_turn", param::Size{&port_turn, 1_B, 1_GiB},
       "What one port may put into a channel's queue while others wait. Longer turns keep rows "
       "open; shorter ones cut the wait.",
       no_role},
      {"min_access", param::Size{&min_access, 0_B, 64_KiB},
       "The smallest access, a whole number of bursts. 0: one burst.",
       KeyRole{.ideal = ideal::Least{}, .ideal_order = 6}},
      {"units", param::Flag{&units},
       "Schedule a packet's bursts to open rows as one unit. That simulates a little faster, and "
       "moves latencies.",
       no_role},
      {"lockstep", param::Flag{&lockstep},
       "Simulate channels that are given the same work only once, which is faster.", no_role},
      {"force_joins_after", param::Count{&force_joins_after, 0, 1'000'000'000'000},
       "Bursts that channels which have long had the same work may repeat before `lockstep` forces "
       "them into step. Until then it changes no figure.",
       no_role},
      {"latency", param::Latency{&latency},
       "The fixed delay of the front end and the PHY, added to every request.",
       KeyRole{.scaling = KeyScaling::delay, .ideal = ideal::Least{}, .ideal_order = 1}},
  };
}

Parameters DramEnergyParams::parameters() {
  const auto cost = [](double& value) { return param::Real{&value, 0, 1e9}; };
  return {
      {"activate_pj", cost(activate_pj), "Opening a row and closing it again.", no_role},
      {"read_pj_per_byte", cost(read_pj_per_byte),
       "A byte of a read burst, wanted or not, with its way over the pins.", no_role},
      {"write_pj_per_byte", cost(write_pj_per_byte), "The same for a write burst.", no_role},
      {"refresh_pj", cost(refresh_pj),
       "Refreshing all banks of a rank of one data bus. A per-bank refresh costs its bank's "
       "share.",
       no_role},
      {"background_mw", cost(background_mw), "Standby power of such a rank.", no_role},
  };
}

Parameters DramParams::parameters() {
  Parameters all = {
      {"channels", param::Count{&channels, 1, 1024},
       "Independent channels, each with its own queues. Any number, not only a power of two.",
       KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Times{4, 64}, .ideal_order = -4}},
      {"pseudo_channels", param::Count{&pseudo_channels, 1, 4},
       "Data buses in each channel, each with its own banks.", no_role},
      {"ranks", param::Count{&ranks, 1, 16}, "Ranks (or HBM stack IDs) that share a data bus.",
       KeyRole{KeyScaling::detail}},
      {"bank_groups", param::Count{&bank_groups, 1, 16}, "Bank groups in a rank.", no_role},
      {"banks_per_group", param::Count{&banks_per_group, 1, 16}, "Banks in a bank group.", no_role},
      {"rows", param::Count{&rows, 1, 1U << 22U}, "Rows in a bank.", no_role},
      {"columns", param::Count{&columns, 1, 1U << 14U}, "Words of `data_bus_bits` in a row.",
       no_role},
      {"data_bus_bits", param::Count{&data_bus_bits, 8, 1024, true}, "The width of a data bus.",
       no_role},
      {"burst_length", param::Count{&burst_length, 1, 64, true},
       "Words in a burst. Change `timing.burst` with it, or the data rate changes.", no_role},
      {"tck", param::Period{&tck, 10_ps, 1_us}, "The period of the command clock.",
       KeyRole{.ideal = ideal::Least{}, .ideal_if = IdealIf::clock_may_change}},
      {"mapping", param::Names{&mapping},
       "Address fields from the lowest bit up: byte, column, channel, pseudo_channel, rank, "
       "bank_group, bank, row. `column:2` gives a width in bits, and `column:256B` as many as fill "
       "a "
       "block of that size; a field without a width takes all it has left.",
       no_role},
      {"hash", param::Names{&hash},
       "XOR terms. `9^13^21` XORs address bits 13 and 21 into bit 9. `bank^row` folds the row "
       "into the bank. `auto` spreads strides over all channels and banks, whatever their number.",
       no_role},
      {"interface_mm2_per_bit", param::Real{&interface_mm2_per_bit, 0, 1e3},
       "What the PHY and the controller take of the chip's die, for each bit of a data bus.",
       no_role},
  };
  nest(all, "timing", timing.parameters());
  nest(all, "commands", commands.parameters());
  nest(all, "controller", controller.parameters());
  nest(all, "energy", energy.parameters());
  return all;
}

void DramParams::check() const {
  check_organisation(*this);
  check_commands(*this);
  dram::check_floors(timing);
  check_refresh(*this);
  if (controller.write_low >= controller.write_high &&
      controller.write_low != DramPolicyParams{}.write_low) {
    throw ParameterError("controller.write_low",
                         fmt::format("{} must be below controller.write_high, which is {}",
                                     controller.write_low, controller.write_high));
  }
  const AddressMap checks_mapping_and_hash(*this);
}

Bytes DramParams::access_size() const {
  return std::max(controller.min_access, burst_size());
}

Bytes DramParams::capacity() const {
  return Bytes{channels * banks_per_channel() * rows * columns * (data_bus_bits / 8)};
}

double DramParams::peak_gb_s() const {
  return gb_per_s(burst_size() * channels * pseudo_channels, clock().time_of(timing.burst));
}

Time DramParams::idle_read_latency() const {
  // A request is first seen a cycle after it arrives, and rules count from a command's end.
  const auto longer_activate =
      static_cast<std::uint64_t>(std::max(0.0, std::ceil(commands.activate - commands.column)));
  const Cycles overhead{1 + longer_activate + (commands.clock_sync ? 1 : 0)};
  return clock().time_of(overhead + timing.rcd_rd + timing.cl + timing.burst) +
         to_time(controller.latency, clock());
}

}  // namespace millrace
