#pragma once

#include <array>

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration link_bandwidth{35, "interconnect", "bandwidth", "bandwidth",
                                                 "Time on a link, or waiting for it."};
inline constexpr CauseDeclaration link_latency{36, "interconnect", "latency", "latency",
                                               "The way from chip to chip."};
inline constexpr CauseDeclaration link_credits{37, "interconnect", "credits", "too few credits",
                                               "Waiting for room at the chip that receives."};
inline constexpr CauseDeclaration link_launch{38, "interconnect", "launch", "launches",
                                              "The launch of collectives."};
inline constexpr CauseDeclaration link_sender{
    39, "interconnect", "sender", "the chip that sends",
    "Waiting for another chip to reach its send, to start it up, and to read the data."};

inline constexpr std::array of_links{link_bandwidth, link_latency, link_credits, link_launch,
                                     link_sender};

}  // namespace millrace::cause
