#pragma once

#include <functional>
#include <map>
#include <span>
#include <unordered_set>
#include <vector>

#include "models/kit/base/storage.hpp"

namespace millrace {

// The bytes of a cache that carries data. A line that was written is read from the cache's own
// contents until the memory has the same bytes. Any other is read from the memory, in no time.
class CachedData {
 public:
  using MemoryReader = std::function<void(Address, std::span<unsigned char>)>;

  CachedData(SparseStorage& contents, Bytes line, MemoryReader read_memory)
      : contents_(contents), line_(line), read_memory_(std::move(read_memory)) {}

  // Brings the contents of `range` up to date, before they are read or written.
  void prepare(AddressRange range, bool is_write);
  // Returns the bytes for a write to the memory. They stay valid until end_write().
  unsigned char* begin_write(std::size_t id, AddressRange range);
  void end_write(std::size_t id);
  // Marks the lines of `range` as unmodified if the memory now has the same bytes.
  void settle(AddressRange range);

 private:
  struct Write {
    AddressRange range;
    std::vector<unsigned char> bytes;
  };

  std::vector<AddressRange> lines_of(AddressRange range) const;

  SparseStorage& contents_;
  Bytes line_;
  MemoryReader read_memory_;
  std::unordered_set<std::uint64_t> modified_;  // the addresses of the modified lines
  std::map<std::size_t, Write> writes_;         // the writes in flight, by id
};

}  // namespace millrace
