#pragma once

#include <optional>
#include <utility>

#include "models/cache/cache_stats.hpp"
#include "models/cache/tag_array.hpp"

namespace millrace {

// What an access to one line does in all of a cache's partitions. A read tries its requester's own
// partition first. If that lacks the line and is not its home, the home answers, and the own one
// keeps a copy. A write goes to the home, and the copies are dropped.
struct LineVisit {
  LineVisit(const TagArray& tags, const TagArray::Access& made, std::size_t partition)
      : access(made) {
    const std::size_t home = tags.home_of(access.line);
    answer = tags.plan(access, access.is_write ? home : partition);
    crosses = home != partition && (access.is_write || !answer.hit);
    if (crosses && !access.is_write) copy = std::exchange(answer, tags.plan(access, home));
  }

  std::uint64_t write_buffers() const {
    return (answer.writes_back != 0 || answer.writes_through ? 1 : 0) +
           (copy && copy->writes_back != 0 ? 1 : 0);
  }

  void apply(TagArray& tags) const {
    tags.apply(answer);
    if (copy) tags.apply(*copy);
    if (access.is_write) tags.drop_copies(access.line);
  }

  // `is_coming` says that the line which the access hits is still being fetched.
  void count(const TagArray& tags, bool is_coming, CacheStats& stats) const {
    CacheStats::Lookups& lookups = access.is_write ? stats.writes : stats.reads;
    ++(is_coming ? lookups.merged : answer.hit ? lookups.hits : lookups.misses);
    if (answer.fetches != 0) {
      ++stats.fills;
      stats.filled += tags.span_of(access.line, answer.fetches).size;
    }
    if (answer.dirties) ++stats.dirtied;
    if (answer.writes_through) stats.written_through += access.bytes.size;
    if (crosses) ++stats.crossings;
    count_eviction(tags, answer, stats);
    if (copy) count_eviction(tags, *copy, stats);
  }

  TagArray::Access access;
  TagArray::Plan answer{};
  std::optional<TagArray::Plan> copy;
  bool crosses;

 private:
  static void count_eviction(const TagArray& tags, const TagArray::Plan& plan, CacheStats& stats) {
    if (plan.evicts) ++stats.evictions;
    if (plan.writes_back == 0) return;
    ++stats.write_backs;
    stats.written_back += tags.span_of(*plan.evicts, plan.writes_back).size;
  }
};

}  // namespace millrace
