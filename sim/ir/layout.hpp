#pragma once

#include <memory>

#include "sim/machine/memory_map.hpp"

namespace millrace {

class Shards;

// Where the bytes of a tensor, and of its reshapes, lie. One tensor may have several layouts in a
// run: one for each instance, for each of its two buffers, or for a resident copy.
struct Layout {
  MemoryId memory = 0;
  Address address;
  bool is_in_l1 = false;
  bool is_transient =
      false;  // The room is the tensor's only from its first write to its last read.
  // A sharded tensor has the memory of its first shard. Its address is beyond that memory's end,
  // and only tells it apart from others.
  std::shared_ptr<const Shards> shards;
};
using LayoutPtr = std::shared_ptr<const Layout>;

}  // namespace millrace
