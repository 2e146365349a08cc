#pragma once

#include <optional>

#include "models/cache/tag_array.hpp"

namespace millrace {

// The tags of a cache for a core's own loads, whose data lies in the banks of its L1. Stores go
// past it, and it does not see what others write.
class LoadCache {
 public:
  static constexpr CacheParams geometry{.ways = 4, .sectors = 4};

  explicit LoadCache(Bytes size) : tags_(geometry, size) {}

  // Returns whether all of `range` is there, which then counts as used.
  bool read(AddressRange range);
  // Call it when the bytes of a load that missed have come.
  void fill(AddressRange range);

 private:
  TagArray tags_;
};

}  // namespace millrace
