#pragma once

#include <optional>
#include <string>

#include "models/kit/base/units.hpp"
#include "sim/machine/memory_map.hpp"
#include "sim/result/causes.hpp"

namespace millrace {

// One run of a benchmark. In its trace, an operation named "warm" is not measured, and one named
// "probe" gives the latency.
struct BenchPoint {
  // Says which bytes count towards the bandwidth.
  enum class Counts {
    moved,       // The operations' bytes count.
    sent,        // They count, and the latency is that of the writes that send them.
    both_ends,   // They count twice, since a copy reads and writes one memory.
    all_traffic  // All bytes that the memory served count.
  };

  std::string benchmark;
  std::string memory;
  MemoryKind memory_kind;
  std::size_t memory_index;  // This is MemoryResult::index.
  std::string label;
  std::string trace;
  double peak_gb_s;
  Counts counts = Counts::moved;

  // Returns a text such as "peak/dram/read".
  std::string id() const { return benchmark + "/" + memory + "/" + label; }
};

struct BenchFigures {
  double time_ns = 0;
  double bandwidth_gb_s = 0;
  double latency_ns = 0;
  double p99_latency_ns = 0;
  // Fairness is the shortest measured operation's time over the longest one's.
  double fairness = 0;
  // The probe, or else the operation that ended last, waited most for this.
  std::optional<Cause> limit;
};

struct BenchResult {
  BenchPoint point;
  std::optional<BenchFigures> figures;
  std::string failure;  // This says why there are no figures.
};

}  // namespace millrace
