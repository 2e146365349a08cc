#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration fabric_bandwidth{
    12, "fabric", "bandwidth", "bandwidth",
    "Crossing, or waiting for an entry or an exit that other packets held."};
inline constexpr CauseDeclaration fabric_latency{13, "fabric", "latency", "latency",
                                                 "Its latency."};

inline constexpr std::array of_fabric{fabric_bandwidth, fabric_latency};

}  // namespace millrace::cause
