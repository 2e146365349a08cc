#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration dma_bandwidth{
    14, "dma", "bandwidth", "its data path", "Crossing an engine's data path, or waiting for it."};
inline constexpr CauseDeclaration dma_issue{
    15, "dma", "issue", "small packets", "An engine issues one packet in a cycle, however small."};
inline constexpr CauseDeclaration dma_startup{16, "dma", "startup", "start-up",
                                              "The start-up of descriptors."};
inline constexpr CauseDeclaration dma_in_flight{
    17, "dma", "in_flight", "too few requests in flight",
    "Ordinary latency that more or larger packets in flight would have hidden."};

inline constexpr std::array of_dma{dma_bandwidth, dma_issue, dma_startup, dma_in_flight};

}  // namespace millrace::cause
