#pragma once

#include "models/kit/parameters.hpp"

namespace millrace {

struct PcieParams {
  std::uint64_t generation = 4;
  std::uint64_t lanes = 16;
  Bytes max_payload = 256_B;
  Bytes max_read_request = 512_B;
  std::uint64_t tags = 256;

  Parameters parameters();
  void check() const;

  // Each way, after line encoding.
  double peak_gb_s() const;
  // What is left of that for transaction-layer packets.
  Bandwidth packet_rate() const;
};

}  // namespace millrace
