#pragma once

#include <optional>
#include <string>

#include "models/kit/base/units.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// One run of a benchmark. In its trace, an operation named "warm" is not measured, and one named
// "probe" gives the latency.
struct BenchPoint {
  // Which bytes make the bandwidth.
  enum class Counts {
    moved,       // those of the operations
    both_ends,   // twice that: a copy reads and writes one memory
    all_traffic  // all that the memory served
  };

  std::string benchmark;
  std::string memory;
  MemoryKind memory_kind;
  std::size_t memory_index;  // as in MemoryResult
  std::string label;
  std::string trace;
  double peak_gb_s;
  Counts counts = Counts::moved;

  // "peak/dram/read"
  std::string id() const { return benchmark + "/" + memory + "/" + label; }
};

struct BenchFigures {
  double time_ns = 0;
  double bandwidth_gb_s = 0;
  double latency_ns = 0;
  double p99_latency_ns = 0;
  // The shortest measured operation's time over the longest one's.
  double fairness = 0;
};

struct BenchResult {
  BenchPoint point;
  std::optional<BenchFigures> figures;
  std::string failure;  // if there are none
};

}  // namespace millrace
