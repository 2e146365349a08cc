#pragma once

#include "sim/ir/attributes.hpp"

namespace millrace {

// How an operation is cut for one kind of core.
struct TileShape {
  Shape size;
  Shape order;
  std::uint64_t buffer_sets = 1;
  bool is_lean = false;  // An operand that seldom changes has only one buffer.
};

struct TileSearchResult {
  std::optional<TileShape> shape;  // There is none if no tile fits.
  Bytes least_size;                // The smallest tile needs this much of L1.
};

// All that a search depends on, so that a layer like an earlier one is not searched again.
using TileSearchKey = std::pair<std::vector<std::uint64_t>, Attributes>;

}  // namespace millrace
