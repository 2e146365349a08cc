#pragma once

#include <string>
#include <string_view>

#include "sim/result/result.hpp"

namespace millrace {

// The sides of the grid must be settled in `fabric`.
NetworkResult summarise(const FabricParams& fabric, const noc::NetworkStats& stats);

// The share of `time` in which the link carried a flit.
double load_of(const NetworkLinkResult& link, const NetworkResult& network, Time time);
double mean_wait_ns(const NetworkLinkResult& link, const NetworkResult& network);
// The links between routers that were taken, for each packet that was sent.
double mean_hops(const NetworkResult& network);
// Returns null if no packet was sent.
const NetworkLinkResult* busiest_link(const NetworkResult& network);

// "+x", "-x", "+y", "-y", "out" or "in".
std::string_view name_of(noc::Port port);
// "(2, 3) +x", and for a further network "(2, 3) +x of network 1".
std::string name_of(const NetworkLinkResult& link);

}  // namespace millrace
