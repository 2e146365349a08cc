#pragma once

#include <optional>
#include <vector>

#include "models/cache/cache_params.hpp"

namespace millrace {

// Tracks which lines a cache holds, and applies its policies to each access, without timing. A
// line's number is its address divided by the line size.
class TagArray {
 public:
  enum class Access { read, partial_write, whole_write };
  static constexpr std::uint32_t no_fetch = UINT32_MAX;

  // What an access will do. Making a plan changes nothing, so a blocked access can ask again.
  struct Plan {
    std::uint64_t line;
    std::optional<std::size_t> place;  // none for a write that goes around the cache
    bool hit = false;
    bool fetches = false;
    bool dirties = false;  // The access dirties a line that was clean or absent.
    bool writes_through = false;
    std::optional<std::uint64_t> evicts;
    bool writes_back = false;  // The evicted line is dirty.
  };

  TagArray(const CacheParams& params, Bytes capacity);

  Plan plan(std::uint64_t line, Access access) const;
  // The plan must have been made since the last change to the array.
  void apply(const Plan& plan);

  // roll_back() undoes all that was applied since checkpoint(), and commit() keeps it.
  void checkpoint();
  void roll_back();
  void commit() { checkpoint_.reset(); }

  // The cache notes here which fetch brought, or is bringing, the line in `place`.
  std::uint32_t& fetch_at(std::size_t place) { return entries_[place].fetch; }
  std::uint64_t dirty_lines() const;

 private:
  static constexpr std::uint64_t no_line = UINT64_MAX;
  struct Entry {
    std::uint64_t stamp = 0;  // The line with a set's lowest stamp is evicted first.
    std::uint32_t fetch = no_fetch;
    bool dirty = false;
  };

  struct Overwritten {
    std::size_t place;
    std::uint64_t line;
    Entry entry;
  };

  std::size_t victim(std::size_t first) const;

  CacheParams params_;
  std::uint64_t sets_;
  std::vector<std::uint64_t> lines_;  // Every access searches these, so they lie close together.
  std::vector<Entry> entries_;
  std::uint64_t accesses_ = 0;
  std::optional<std::uint64_t> checkpoint_;  // It is the number of accesses before it.
  std::vector<Overwritten> journal_;
};

}  // namespace millrace
