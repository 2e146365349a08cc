#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

// Room in a receiver: a header credit for each packet, and a data credit for each 16 B.
struct Credits {
  std::uint64_t headers = 0;
  std::uint64_t data = 0;
};

enum class CompletionSplit { max_payload, every_boundary };

struct PcieParams {
  std::uint64_t generation = 4;
  std::uint64_t lanes = 16;
  Bytes max_payload = 256_B;
  Bytes max_read_request = 512_B;
  std::uint64_t tags = 256;
  std::uint64_t channels = 2;
  Bytes completion_boundary = 64_B;
  CompletionSplit completion_split = CompletionSplit::max_payload;
  bool ecrc = false;
  Time latency;
  Time read_interval;
  Time write_interval;
  // Zero stands for no limit, as it does on a real link.
  Credits posted;
  Credits non_posted;
  Credits completion;

  Parameters parameters();
  void check() const;

  bool uses_flits() const { return generation >= 6; }
  // The bandwidth in each direction, after line encoding or a flit's error correction.
  double peak_gb_s() const;
  // The part of that bandwidth that is left for transaction-layer packets.
  Bandwidth packet_rate() const;
  // The time between credit updates. With flits, it is the time of one flit.
  Time update_period() const;
};

}  // namespace millrace
