#pragma once

#include <string>
#include <vector>

#include "models/kit/base/parameters.hpp"

namespace millrace {

// The keys of `fabric` that only a network on chip has.
struct NetworkParams {
  enum class Reservation { none, packet, series };

  std::uint64_t columns = 0, rows = 0;
  std::vector<std::string> routings{"xy"};  // Each network has one, in the form that Routing reads.
  Delay router_latency = 3_cycles;
  Delay link_latency = 1_cycles;
  std::uint64_t virtual_channels = 4;
  std::uint64_t buffer = 0;
  std::uint64_t header_flits = 1;
  Bytes max_packet;
  Bytes interleave = 4_KiB;
  std::uint64_t l1_reads = 0;
  bool loopback = false;
  Reservation reservation = Reservation::none;
  Delay reservation_latency = 8_cycles;
  std::uint64_t turns = 0;

  Parameters parameters();
};

}  // namespace millrace
