#pragma once

#include "models/kit/base/units.hpp"
#include "models/kit/stats/counters.hpp"

namespace millrace {

// Counts what the compiler did to keep the copies of mirrored tensors current.
struct ResidencyStats {
  std::uint64_t copies_to_device = 0;
  std::uint64_t copies_to_host = 0;
  std::uint64_t saved_copies = 0;
  Bytes saved_bytes;
  std::uint64_t evictions = 0;
  std::uint64_t write_backs = 0;

  static const CounterTable<ResidencyStats>& counter_table() {
    static const CounterTable<ResidencyStats> table{
        {"copies_to_device", "", "Mirrored tensors uploaded.", &ResidencyStats::copies_to_device},
        {"copies_to_host", "", "Mirrored tensors downloaded, write-backs included.",
         &ResidencyStats::copies_to_host},
        {"saved_copies", "", "Prefetches and fetches that found their side current.",
         &ResidencyStats::saved_copies},
        {"saved_bytes", "B", "What those would have moved.",
         [](const ResidencyStats& stats) { return stats.saved_bytes.count(); }},
        {"evictions", "", "Tensors that lost their slot to another.", &ResidencyStats::evictions},
        {"write_backs", "", "Downloads that a tensor needed before it lost its room.",
         &ResidencyStats::write_backs},
    };
    return table;
  }
};

}  // namespace millrace
