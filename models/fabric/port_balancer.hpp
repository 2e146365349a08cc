#pragma once

#include <map>
#include <vector>

#include "models/fabric/packets_in_flight.hpp"

namespace millrace {

// Spreads one requester's packets evenly over the shared ports of each memory. An address alone
// cannot do that: whichever of its bits choose the port, some packet size or stride keeps them
// constant.
class PortBalancer {
 public:
  // Consecutive outputs of a crossbar, all of which lead to one memory.
  struct Ports {
    std::size_t first, count;
  };

  // Chooses the output for `payload`. Starting at `preferred`, it takes the first port whose lead
  // over the least used one is less than the packet's length. A packet that overlaps one in flight,
  // where either is a write, takes that one's port instead, so that it cannot overtake it.
  std::size_t choose(const Payload& payload, Ports ports, std::size_t preferred);
  // Call this when the response to `payload` has come back, with the address that choose() saw.
  void complete(const Payload& payload, Address address);

 private:
  // The bytes sent to each port of a memory.
  struct Load {
    explicit Load(std::size_t ports) : sent(ports), ports_at_least(ports) {}

    std::vector<Bytes> sent;
    Bytes least;
    std::size_t ports_at_least;
  };

  std::size_t take_turn(Ports ports, std::size_t preferred, Bytes length);

  std::map<std::size_t, Load> loads_;  // The key is the memory's first output.
  PacketsInFlight reads_, writes_;
};

}  // namespace millrace
