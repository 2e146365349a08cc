#pragma once

#include "models/fabric/noc/network_params.hpp"
#include "models/kit/base/parameters.hpp"

namespace millrace {

enum class FabricKind { crossbar, mesh, torus, ring };

// Returns the values of `fabric.kind`, in the order of the enumerators.
inline std::vector<std::string_view> fabric_kind_names() {
  return {"crossbar", "mesh", "torus", "ring"};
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
  NetworkParams network;  // A crossbar ignores these.

  // Returns the keys that every kind has.
  Parameters parameters();
  void check() const;

  bool is_network() const { return kind != FabricKind::crossbar; }
  bool loops_back() const { return is_network() && network.loopback; }
  std::size_t network_count() const { return is_network() ? network.routings.size() : 1; }
  // On a network, this is what one link carries.
  double port_gb_s() const { return width.real() * clock.gigahertz(); }
};

}  // namespace millrace
