#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/kit/stats/histogram.hpp"

namespace millrace::noc {

// What one link of a network has carried.
struct LinkStats {
  std::uint64_t packets = 0;
  std::uint64_t flits = 0;
  std::uint64_t bytes = 0;        // This leaves out headers and padding.
  std::uint64_t wait_cycles = 0;  // Its packets' heads were so long at its start before they left.
};

inline constexpr std::array link_counts{&LinkStats::packets, &LinkStats::flits, &LinkStats::bytes,
                                        &LinkStats::wait_cycles};

// What all the networks of a fabric have counted.
struct NetworkStats {
  std::vector<LinkStats> links;     // They are in the order of network, node and Port.
  LatencyHistogram packet_latency;  // It runs from a packet's creation to the arrival of its tail.
};

}  // namespace millrace::noc
