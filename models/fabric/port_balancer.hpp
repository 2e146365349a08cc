#pragma once

#include <map>
#include <vector>

#include "models/kit/tlm/payload.hpp"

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

  // The output for `payload`, whose address asks for `preferred`. It is the first from there on
  // that is not a whole such packet ahead of the least used. A packet that shares bytes with one in
  // flight, where either writes, follows that one instead, so that it cannot overtake it.
  std::size_t choose(const Payload& payload, Ports ports, std::size_t preferred);
  // Call when the response to `payload` has come back.
  void complete(const Payload& payload);

 private:
  struct InFlight {
    const Payload* payload;
    AddressRange range;
    std::size_t output;
  };

  static const InFlight* latest_overlapping(const std::vector<InFlight>& packets, Ports ports,
                                            AddressRange range);
  std::size_t take_turn(Ports ports, std::size_t preferred, Bytes length);

  std::map<std::size_t, std::vector<Bytes>> sent_;  // to each port, by its memory's first output
  std::vector<InFlight> reads_, writes_;            // oldest first
};

}  // namespace millrace
