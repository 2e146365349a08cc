#pragma once

#include <cstddef>
#include <vector>

#include "sim/ir/op_kind.hpp"
#include "sim/machine/chips/chip_links.hpp"

namespace millrace {

// A collective cuts its data into one block for each chip of the group. In a shift, every chip
// sends one block to the chip `by` ranks further on. Blocks count from the chip's own rank too, so
// one list of shifts describes all chips.
struct Shift {
  std::size_t by;
  std::size_t block;

  std::size_t block_at_receiver(std::size_t chips) const { return (block + chips - by) % chips; }
  // The same shift the other way round.
  Shift mirrored(std::size_t chips) const { return {chips - by, (chips - block) % chips}; }
};

// Shifts that run together.
struct Round {
  std::vector<Shift> shifts;
  bool sums = false;  // A chip adds each block that it receives to its own.
};

// Whatever the algorithm, a chip sends each of the other chips' blocks once, or for an all-reduce
// twice. `algorithm` must not be `automatic`.
std::vector<Round> rounds_of(const OpKind& collective, CollectiveAlgorithm algorithm,
                             std::size_t chips);

}  // namespace millrace
