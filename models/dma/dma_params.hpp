#pragma once

#include "models/kit/parameters.hpp"

namespace millrace {

struct DmaParams {
  Clock clock;
  Bytes packet = 4_KiB;
  std::uint64_t outstanding = 16;
  Delay startup = 100_cycles;
  Bytes width = 512_B;

  Parameters parameters() {
    return {
        {"packet", param::Size{&packet, 8_B, 64_KiB}, "The most that one request moves."},
        {"outstanding", param::Count{&outstanding, 1, 65536},
         "Packets in flight, each from the start of its read to the end of its write."},
        {"startup", param::Latency{&startup}, "From taking a descriptor to its first request."},
        {"width", param::Width{&width}, "What the engine's data path moves in a cycle."},
        clock_parameter(clock),
    };
  }
};

}  // namespace millrace
