#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

enum class FabricKind { crossbar };

// Returns the values of `fabric.kind`, in the order of the enumerators.
inline std::vector<std::string_view> fabric_kind_names() {
  return {"crossbar"};
}

enum class Arbitration { round_robin, interleaved, priority };

struct FabricParams {
  Clock clock;
  FabricKind kind = FabricKind::crossbar;
  Bytes width = 512_B;
  Delay latency = 8_cycles;
  Arbitration arbitration = Arbitration::round_robin;
  std::uint64_t queue = 8;
  bool multicast = false;

  Parameters parameters() {
    return {
        {"kind", param::Choice{&kind, fabric_kind_names()}, "Topology.", no_role},
        {"width", param::Width{&width}, "What a port carries in a cycle, in each direction.",
         KeyRole{KeyScaling::hardware, ideal::Most{}}},
        {"latency", param::Latency{&latency},
         "One crossing. A request and its response each pay it.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"arbitration", param::Choice{&arbitration, {"round_robin", "interleaved", "priority"}},
         "Who gets a contested port: each in turn for a packet, each in turn for a cycle, or the "
         "lowest-numbered.",
         no_role},
        {"queue", param::Count{&queue, 1, 65536},
         "Packets that may wait at each entry and at each exit.",
         KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 1}},
        {"multicast", param::Flag{&multicast},
         "Whether it can deliver one write of a DMA engine to several memories, among them any "
         "core's L1.",
         no_role},
        clock_parameter(clock),
    };
  }

  double port_gb_s() const { return width.real() * clock.gigahertz(); }
};

}  // namespace millrace
