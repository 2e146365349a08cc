#include "models/cache/cache_stats.hpp"

namespace millrace {

void CacheStats::merge(const CacheStats& other) {
  for (const auto lookups : {&CacheStats::reads, &CacheStats::writes}) {
    for (const auto count : {&Lookups::hits, &Lookups::misses, &Lookups::merged})
      this->*lookups.*count += other.*lookups.*count;
  }
  for (const auto count : {&CacheStats::fills, &CacheStats::evictions, &CacheStats::dirtied,
                           &CacheStats::write_backs, &CacheStats::dirty_lines})
    this->*count += other.*count;
  written_through += other.written_through;
  blocked += other.blocked;
}

const CounterTable<CacheStats>& CacheStats::counter_table() {
  static const CounterTable<CacheStats> table{
      {"hits", "", "Accesses to a line that was there.",
       [](const CacheStats& cache) { return cache.reads.hits + cache.writes.hits; }},
      {"misses", "", "Accesses to a line that was not.",
       [](const CacheStats& cache) { return cache.reads.misses + cache.writes.misses; }},
      {"merged_misses", "", "Accesses to a line that was on its way.",
       [](const CacheStats& cache) { return cache.reads.merged + cache.writes.merged; }},
      {"read_hits", "", "The hits of reads.",
       [](const CacheStats& cache) { return cache.reads.hits; }},
      {"read_misses", "", "The misses of reads.",
       [](const CacheStats& cache) { return cache.reads.misses; }},
      {"fills", "", "Lines fetched.", &CacheStats::fills},
      {"evictions", "", "Lines replaced, clean or dirty.", &CacheStats::evictions},
      {"write_backs", "", "Dirty lines written out.", &CacheStats::write_backs},
      {"dirty_lines", "", "Dirty lines left at the end.", &CacheStats::dirty_lines},
      {"write_through_bytes", "B", "Bytes of writes passed straight on.",
       [](const CacheStats& cache) { return cache.written_through.count(); }},
      {"blocked_ns", "ns", "Time in which a request waited for a miss register or a write buffer.",
       [](const CacheStats& cache) { return to_ns(cache.blocked); }},
  };
  return table;
}

}  // namespace millrace
