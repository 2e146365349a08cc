#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

struct DmaParams {
  enum class Order : std::uint8_t { source, l1 };

  Clock clock;
  Bytes packet = 4_KiB;
  std::uint64_t packet_rows = 1;
  std::uint64_t outstanding = 16;
  Delay startup = 100_cycles;
  Bytes width = 512_B;
  Bytes buffer;
  bool aligned = false;
  bool l1_duplex = true;
  Order order = Order::source;

  Parameters parameters() {
    return {
        // Every block stores a whole packet before it forwards it, so larger packets may be slower.
        {"packet", param::Size{&packet, 8_B, 64_KiB}, "The most that one request moves.",
         KeyRole{KeyScaling::speed, ideal::AtLeast{(4_KiB).count()}}},
        {"packet_rows", param::Count{&packet_rows, 1, 4096},
         "The most rows of a strided copy that one packet takes to or from a cache, across a "
         "crossbar.",
         no_role},
        {"outstanding", param::Count{&outstanding, 1, 65536},
         "Packets in flight, each from the start of its read to the end of its write.",
         KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Most{}, .ideal_order = -1}},
        {"startup", param::Latency{&startup}, "From taking a descriptor to its first request.",
         KeyRole{.scaling = KeyScaling::delay, .ideal = ideal::Least{}, .scaling_order = 1}},
        {"width", param::Width{&width}, "What the engine's data path moves in a cycle.",
         KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Most{}, .scaling_order = 1}},
        {"buffer", param::Size{&buffer, 0_B, 1_GiB},
         "No read is issued while this many bytes are in flight. 0 is no limit.",
         KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Least{}, .ideal_order = -1}},
        {"aligned", param::Flag{&aligned},
         "Whether a packet takes a cycle for each aligned block of `width` that it touches outside "
         "the engine's own L1.",
         KeyRole{.ideal = ideal::Least{}}},
        {"l1_duplex", param::Flag{&l1_duplex},
         "Whether the engine can read and write its own L1 at once. If not, a copy within it takes "
         "the data path twice.",
         KeyRole{.ideal = ideal::Most{}}},
        {"order", param::Choice{&order, {"source", "l1"}},
         "Whose addresses a copy with `permute` follows: the source's, or the destination's if "
         "that is the engine's own L1.",
         no_role},
        clock_parameter(clock),
    };
  }
};

}  // namespace millrace
