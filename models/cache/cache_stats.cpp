#include "models/cache/cache_stats.hpp"

#include <cmath>

namespace millrace {

namespace {

// Calls `visit` with each count of `changed`, and the same count of `other`.
void for_each_count(CacheStats& changed, const CacheStats& other, auto visit) {
  using Lookups = CacheStats::Lookups;
  for (const auto lookups : {&CacheStats::reads, &CacheStats::writes}) {
    for (const auto count : {&Lookups::hits, &Lookups::misses, &Lookups::merged})
      visit(changed.*lookups.*count, other.*lookups.*count);
  }
  for (const auto count : {&CacheStats::fills, &CacheStats::evictions, &CacheStats::dirtied,
                           &CacheStats::write_backs, &CacheStats::crossings})
    visit(changed.*count, other.*count);
  for (const auto bytes :
       {&CacheStats::filled, &CacheStats::written_back, &CacheStats::written_through})
    visit(changed.*bytes, other.*bytes);
  visit(changed.blocked, other.blocked);
}

std::uint64_t times(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(std::llround(static_cast<double>(count) * factor));
}

template <class Unit>
Quantity<Unit> times(Quantity<Unit> quantity, double factor) {
  return Quantity<Unit>{times(quantity.count(), factor)};
}

}  // namespace

void CacheStats::merge(const CacheStats& other) {
  for_each_count(*this, other, [](auto& sum, auto more) { sum += more; });
  dirty_lines += other.dirty_lines;
}

CacheStats CacheStats::growth_since(const CacheStats& earlier, double factor) const {
  CacheStats growth = *this;
  for_each_count(growth, earlier,
                 [factor](auto& count, auto before) { count = times(count - before, factor); });
  growth.dirtied = growth.write_backs;
  growth.dirty_lines = 0;
  return growth;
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
      {"fills", "", "Fetches of a line, or of some of its sectors.", &CacheStats::fills},
      {"evictions", "", "Lines replaced, clean or dirty.", &CacheStats::evictions},
      {"write_backs", "", "Dirty lines written out.", &CacheStats::write_backs},
      {"dirty_lines", "", "Dirty lines left at the end.", &CacheStats::dirty_lines},
      {"partition_crossings", "", "Accesses to a line that went on to another partition.",
       &CacheStats::crossings},
      {"write_through_bytes", "B", "Bytes of writes passed straight on.",
       [](const CacheStats& cache) { return cache.written_through.count(); }},
      {"blocked_ns", "ns", "Time in which a request waited for a miss register or a write buffer.",
       [](const CacheStats& cache) { return to_ns(cache.blocked); }},
  };
  return table;
}

}  // namespace millrace
