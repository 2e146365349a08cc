#pragma once

#include <optional>
#include <vector>

#include "models/cache/cache_params.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace {

// Tracks which lines a cache holds, and applies its policies to each access, without timing. A
// line's number is its address divided by the line size.
class TagArray {
 public:
  using Sectors = std::uint16_t;  // It has a bit for each sector of a line.
  static constexpr std::uint32_t no_fetch = UINT32_MAX;

  // The part of a request that lies in one line.
  struct Access {
    std::uint64_t line;
    bool is_write;
    AddressRange bytes;
    Sectors touched;
    Sectors overwritten;  // A write has all bytes of these.
    WayRange ways;        // It hits in any way, but replaces a line only in these.
  };

  // What an access will do in one partition. Making a plan changes nothing, so a blocked access can
  // ask again.
  struct Plan {
    std::uint64_t line;
    std::optional<std::size_t> place;  // none for a write that goes around the cache
    bool has_line = false;
    bool hit = false;  // The line is there, and none of it has to be fetched.
    Sectors touched = 0;
    Sectors fetches = 0;
    bool keeps_write = false;
    bool dirties = false;  // The access dirties a line that was clean or absent.
    bool writes_through = false;
    std::optional<std::uint64_t> evicts;
    Sectors writes_back = 0;  // These sectors of the evicted line are dirty.
  };

  TagArray(const CacheParams& params, Bytes capacity);

  std::uint64_t line_of(Address address) const { return address.value() >> line_bits_; }
  Address start_of(std::uint64_t line) const { return Address{line << line_bits_}; }
  // The bytes of a line from the first of these sectors to the last.
  AddressRange span_of(std::uint64_t line, Sectors sectors) const;
  // The partition that fetches a line from the memory, and takes its writes.
  std::size_t home_of(std::uint64_t line) const;

  Access access(std::uint64_t line, AddressRange request, bool is_write, WayRange ways = {}) const;
  Plan plan(const Access& access, std::size_t partition = 0) const;
  // The plan must have been made since the last change to its partition.
  void apply(const Plan& plan);
  // Forgets a line in all partitions but its home.
  void drop_copies(std::uint64_t line);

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
    Sectors valid = 0, dirty = 0;
  };

  struct Overwritten {
    std::size_t place;
    std::uint64_t line;
    Entry entry;
  };

  std::size_t first_of_set(std::uint64_t line, std::size_t partition) const;
  std::size_t victim(std::size_t first, WayRange ways) const;

  CacheParams params_;
  int line_bits_, sector_bits_;
  std::uint64_t sets_;                // Each partition has so many.
  std::vector<std::uint64_t> lines_;  // Every access searches these, so they lie close together.
  std::vector<Entry> entries_;
  std::uint64_t accesses_ = 0;
  std::optional<std::uint64_t> checkpoint_;  // It is the number of accesses before it.
  std::vector<Overwritten> journal_;
};

}  // namespace millrace
