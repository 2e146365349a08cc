#pragma once

#include <algorithm>
#include <cstdint>

#include "models/dram/tick.hpp"

namespace millrace::dram {

// Consecutive bursts of one packet that lie in one channel.
struct Segment {
  AddressRange packet;  // The bursts at the ends may reach beyond these requested bytes.
  std::uint64_t first_burst;
  std::uint32_t bursts;
  std::uint32_t tag;
  Direction direction;
  std::uint16_t precedence = 0;  // It counts only in a channel that serves by precedence.
};

// Some bursts of a packet that have been scheduled, and the end of their data.
struct Served {
  std::uint32_t tag;
  std::uint32_t bursts;
  Tick data_end;
};

// Tracks how much of a packet is still to be served.
struct Progress {
  std::uint32_t bursts_left;
  Tick data_end = 0;

  // Returns whether the packet is now complete.
  bool add(const Served& served) {
    data_end = latest(data_end, served.data_end);
    bursts_left -= served.bursts;
    return bursts_left == 0;
  }
};

}  // namespace millrace::dram
