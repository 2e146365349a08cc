#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration l1_bandwidth{5, "l1", "bandwidth", "bandwidth",
                                               "Moving words, or waiting while all banks did."};
inline constexpr CauseDeclaration l1_bank_conflicts{6, "l1", "bank_conflicts", "bank conflicts",
                                                    "Waiting for one bank while others were idle."};
inline constexpr CauseDeclaration l1_latency{7, "l1", "latency", "latency",
                                             "Its latency, and waiting for room in a port."};
inline constexpr CauseDeclaration l2_bandwidth{8, "l2", "bandwidth", "bandwidth",
                                               "Moving words, or waiting while all banks did."};
inline constexpr CauseDeclaration l2_bank_conflicts{9, "l2", "bank_conflicts", "bank conflicts",
                                                    "Waiting for one bank while others were idle."};
inline constexpr CauseDeclaration l2_latency{10, "l2", "latency", "latency", "Its latency."};
inline constexpr CauseDeclaration l2_in_flight{
    11, "l2", "in_flight", "too few requests in flight",
    "Latency that a full port, or a lack of miss registers or write buffers, exposed."};

inline constexpr std::array of_sram{l1_bandwidth,      l1_bank_conflicts, l1_latency,  l2_bandwidth,
                                    l2_bank_conflicts, l2_latency,        l2_in_flight};

}  // namespace millrace::cause
