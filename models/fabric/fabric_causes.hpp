#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration fabric_bandwidth{
    12, "fabric", "bandwidth", "bandwidth",
    "Crossing, or waiting for an entry or an exit that other packets held."};
inline constexpr CauseDeclaration fabric_latency{13, "fabric", "latency", "latency",
                                                 "Its latency."};
inline constexpr CauseDeclaration fabric_hops{
    30, "fabric", "hops", "hops",
    "The routers and links of a network on chip, and reserving them."};
inline constexpr CauseDeclaration fabric_congestion{
    31, "fabric", "congestion", "congestion",
    "Waiting for links between routers that other packets held."};

inline constexpr std::array of_fabric{fabric_bandwidth, fabric_latency, fabric_hops,
                                      fabric_congestion};

}  // namespace millrace::cause
