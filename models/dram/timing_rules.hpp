#pragma once

#include <array>

#include "models/dram/dram_params.hpp"
#include "models/dram/tick.hpp"

namespace millrace::dram {

// A device's timings, turned into the least distance from one command's start to another's.
struct TimingRules {
  explicit TimingRules(const DramParams& params);

  using ByDirection = std::array<Tick, 2>;
  // The first index is the earlier command's direction, and the second is the later one's.
  using ByDirections = std::array<ByDirection, 2>;

  // How long each command holds its bus.
  Tick activate_length, precharge_length, column_length, refresh_length;
  bool shared_bus;

  Tick activate_same_bank, activate_same_group, activate_same_rank, four_activates;
  Tick activate_to_precharge, activate_to_refresh;
  ByDirection activate_to_column;
  Tick second_activate_within;  // 0 where an activate is one command

  Tick precharge_to_activate, precharge_to_precharge, precharge_all_to_refresh;

  ByDirections column_same_group, column_same_rank, column_other_rank;
  ByDirection column_to_precharge, column_to_data_end;
  bool clock_sync;
  Tick data_clock_tail;

  Tick refresh_to_activate, bank_refresh_to_activate, bank_refresh_to_other_bank;
};

}  // namespace millrace::dram
