#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration pcie_bandwidth{23, "pcie", "bandwidth", "bandwidth",
                                                 "Time on the wire, or waiting for it."};
inline constexpr CauseDeclaration pcie_latency{24, "pcie", "latency", "latency", "Its latency."};
inline constexpr CauseDeclaration pcie_in_flight{
    25, "pcie", "in_flight", "too few tags or credits",
    "Ordinary latency that a lack of tags or credits exposed."};

inline constexpr std::array of_pcie{pcie_bandwidth, pcie_latency, pcie_in_flight};

}  // namespace millrace::cause
