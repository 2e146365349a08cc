#include "sim/report/cache_report.hpp"

#include "sim/io/format.hpp"

namespace millrace {

std::string cache_summary(const Result& result) {
  if (!result.cache) return "";
  const CacheStats& cache = *result.cache;
  const std::uint64_t hits = cache.reads.hits + cache.writes.hits;
  const std::uint64_t accesses = cache.reads.total() + cache.writes.total();
  if (accesses == 0) return "";
  Table table({"Cache, in lines", "hits", "misses", "merged", "hit rate", "fills", "write-backs",
               "left dirty", "blocked"});
  table.add({"l2", grouped(hits), grouped(cache.reads.misses + cache.writes.misses),
             grouped(cache.reads.merged + cache.writes.merged),
             percent(static_cast<double>(hits), static_cast<double>(accesses)),
             grouped(cache.fills), grouped(cache.write_backs), grouped(cache.dirty_lines),
             percent(cache.blocked.real(), result.time.real())});
  return table.text();
}

}  // namespace millrace
