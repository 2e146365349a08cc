#pragma once

#include <cstdint>
#include <functional>

namespace millrace {

// One command on a channel's bus. Fields that its kind does not address are 0.
struct DramCommand {
  enum class Kind : std::uint8_t {
    activate,
    activate_second,  // the second half of an activate that is two commands
    precharge,
    precharge_all,
    clock_sync,
    read,
    write,
    read_precharge,
    write_precharge,
    refresh_all,
    refresh_bank
  };

  std::int64_t half_cycle;  // when the command starts
  Kind kind;
  std::uint32_t channel, pseudo_channel, rank, bank_group, bank, row, column;
};

// Receives commands as they are scheduled, which is not quite the order of their times.
using DramCommandLog = std::function<void(const DramCommand&)>;

}  // namespace millrace
