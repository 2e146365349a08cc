#include "models/cache/cache_stats.hpp"

namespace millrace {

Counters CacheStats::counters() const {
  return {
      {"hits", reads.hits + writes.hits, "Accesses to a line that was there."},
      {"misses", reads.misses + writes.misses, "Accesses to a line that was not."},
      {"merged_misses", reads.merged + writes.merged, "Accesses to a line that was on its way."},
      {"read_hits", reads.hits, "The hits of reads."},
      {"read_misses", reads.misses, "The misses of reads."},
      {"fills", fills, "Lines fetched."},
      {"evictions", evictions, "Lines replaced, clean or dirty."},
      {"write_backs", write_backs, "Dirty lines written out."},
      {"dirty_lines", dirty_lines, "Dirty lines left at the end."},
      {"write_through_bytes", written_through.count(), "Bytes of writes passed straight on."},
      {"blocked_ns", to_ns(blocked),
       "Time in which a request waited for a miss register or a write buffer."},
  };
}

}  // namespace millrace
