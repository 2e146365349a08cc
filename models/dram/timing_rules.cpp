#include "models/dram/timing_rules.hpp"

#include <algorithm>

namespace millrace::dram {
namespace {

Tick length_in_ticks(double cycles) {
  return static_cast<Tick>(cycles * ticks_per_cycle);
}

// The standards count from the end of one command to the end of the next.
Tick between(Tick earlier_length, Cycles rule, Tick later_length) {
  return earlier_length + to_ticks(rule) - later_length;
}

void set_column_rules(TimingRules& rules, const DramTimingParams& timing) {
  const Tick burst = to_ticks(timing.burst);
  const Tick read_end = to_ticks(timing.cl) + burst;
  const Tick write_end = to_ticks(timing.cwl) + burst;
  const auto spaced = [burst](Cycles rule) { return std::max(burst, to_ticks(rule)); };
  const Tick read_to_write =
      std::max(to_ticks(timing.rtw), read_end + ticks_per_cycle - to_ticks(timing.cwl));
  const Tick long_write_end = to_ticks(timing.cwl) + spaced(timing.burst_l);
  const Tick rank_gap = to_ticks(timing.rtrs);

  rules.column_to_data_end = {read_end, write_end};
  rules.column_same_rank = {{{spaced(timing.ccd_s), read_to_write},
                             {write_end + to_ticks(timing.wtr_s), spaced(timing.ccd_s_wr)}}};
  rules.column_same_group = {{{spaced(timing.ccd_l), read_to_write},
                              {long_write_end + to_ticks(timing.wtr_l), spaced(timing.ccd_l_wr)}}};
  rules.column_other_rank = {
      {{burst + rank_gap, std::max(read_to_write, read_end + rank_gap - to_ticks(timing.cwl))},
       {write_end + rank_gap - to_ticks(timing.cl), burst + rank_gap}}};
}

}  // namespace

TimingRules::TimingRules(const DramParams& params)
    : activate_length(length_in_ticks(params.commands.activate)),
      precharge_length(length_in_ticks(params.commands.precharge)),
      column_length(length_in_ticks(params.commands.column)),
      refresh_length(length_in_ticks(params.commands.refresh)),
      shared_bus(!params.commands.row_bus),
      clock_sync(params.commands.clock_sync) {
  const DramTimingParams& timing = params.timing;
  activate_same_bank = to_ticks(timing.rc);
  activate_same_group = to_ticks(timing.rrd_l);
  activate_same_rank = to_ticks(timing.rrd_s);
  four_activates = to_ticks(timing.faw);
  activate_to_precharge = between(activate_length, timing.ras, precharge_length);
  activate_to_refresh = between(activate_length, Cycles{}, refresh_length);
  activate_to_column = {between(activate_length, timing.rcd_rd, column_length),
                        between(activate_length, timing.rcd_wr, column_length)};
  second_activate_within = to_ticks(timing.aad);

  // However long an activate command is, it does not begin before an auto-precharge.
  precharge_to_activate = std::max<Tick>(0, between(precharge_length, timing.rp, activate_length));
  precharge_to_precharge = to_ticks(timing.ppd);
  precharge_all_to_refresh =
      between(precharge_length, std::max(timing.rp, timing.rp_ab), refresh_length);

  set_column_rules(*this, timing);
  column_to_precharge = {
      between(column_length, timing.rtp, precharge_length),
      between(column_length, timing.cwl + timing.burst + timing.wr, precharge_length)};
  // However short the rule, a row closes only after its last column command.
  for (Tick& distance : column_to_precharge) distance = std::max(distance, column_length);
  data_clock_tail = to_ticks(timing.wckpst);

  refresh_to_activate = between(refresh_length, timing.rfc, activate_length);
  bank_refresh_to_activate = between(refresh_length, timing.rfc_pb, activate_length);
  bank_refresh_to_other_bank = between(refresh_length, timing.rrefd, activate_length);
}

}  // namespace millrace::dram
