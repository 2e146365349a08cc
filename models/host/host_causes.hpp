#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration host_bandwidth{26, "host", "bandwidth", "memory bandwidth",
                                                 "Moving bytes in host memory, or waiting for it."};
inline constexpr CauseDeclaration host_latency{27, "host", "latency", "memory latency",
                                               "Its latency, and waiting for room in its queue."};
inline constexpr CauseDeclaration host_launch{
    28, "host", "launch", "launches",
    "Waiting for an operation to be launched and dispatched, or for a call to begin."};
inline constexpr CauseDeclaration host_notice{29, "host", "notice", "noticing the end of work",
                                              "From the end of work until the host knows."};

inline constexpr std::array of_host{host_bandwidth, host_latency, host_launch, host_notice};

}  // namespace millrace::cause
