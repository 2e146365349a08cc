#pragma once

#include "models/kit/base/units.hpp"
#include "models/kit/stats/counters.hpp"

namespace millrace {

// A request counts once for each line that it touches: as a hit, a miss or merged.
struct CacheStats {
  struct Lookups {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::uint64_t merged = 0;

    std::uint64_t total() const { return hits + misses + merged; }
  };

  Lookups reads;
  Lookups writes;
  std::uint64_t fills = 0;
  std::uint64_t evictions = 0;
  std::uint64_t dirtied = 0;
  std::uint64_t write_backs = 0;
  std::uint64_t dirty_lines = 0;
  std::uint64_t crossings = 0;
  Bytes filled;
  Bytes written_back;
  Bytes written_through;
  Time blocked;

  Bytes read_from_memory() const { return filled; }
  Bytes written_to_memory() const { return written_back + written_through; }
  void merge(const CacheStats& other);
  // What was counted after `earlier`, times `factor`. It leaves the number of dirty lines alone.
  CacheStats growth_since(const CacheStats& earlier, double factor) const;
  static const CounterTable<CacheStats>& counter_table();
  Counters counters() const { return read_counters(*this); }
};

}  // namespace millrace
