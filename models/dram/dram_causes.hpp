#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration dram_bandwidth{
    18, "dram", "bandwidth", "bandwidth",
    "Bursts on the pins, padding included, and the gaps between row hits."};
inline constexpr CauseDeclaration dram_row_conflicts{
    19, "dram", "row_conflicts", "row conflicts",
    "Waiting while the pins were idle until a row was open."};
inline constexpr CauseDeclaration dram_refresh{20, "dram", "refresh", "refresh",
                                               "Waiting while the pins were idle for a refresh."};
inline constexpr CauseDeclaration dram_turnarounds{
    21, "dram", "turnarounds", "read-write turnarounds",
    "Waiting while the pins changed between reading and writing."};
inline constexpr CauseDeclaration dram_latency{
    22, "dram", "latency", "latency",
    "What an access takes in an idle memory, and waiting for room in a port."};

inline constexpr std::array of_dram{dram_bandwidth, dram_row_conflicts, dram_refresh,
                                    dram_turnarounds, dram_latency};

}  // namespace millrace::cause
