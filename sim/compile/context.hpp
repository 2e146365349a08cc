#pragma once

#include <map>

#include "sim/compile/placement.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// How an operation is cut for one kind of core.
struct TileShape {
  Shape size;
  Shape order;
  std::uint64_t buffer_sets = 1;
  bool is_lean = false;  // an operand that seldom changes has one buffer only
};

// What the parts of the compiler share, for one instance of the workload.
struct CompileContext {
  // The instance has an equal share of the cores, and of what is now free in each memory but L1.
  CompileContext(const Config& machine, const MemoryMap& map, const Placement& tensors,
                 std::size_t instance = 0, std::size_t instances = 1);

  // The largest gap that tensors leave in its part.
  AddressRange room(MemoryId memory) const { return placement.room(memory, parts[memory]); }
  // So many bytes of `memory`'s room, for use within one operation and clear of `in_use`. They are
  // taken in a ring, so that the last users of those bytes have had most time to end.
  Address borrow(MemoryId memory, Bytes size, const std::vector<AddressRange>& in_use = {});

  const Config& config;
  const MemoryMap& memories;
  const Placement& placement;
  std::size_t first_core, cores;
  std::vector<AddressRange> parts;  // of each memory

  // These carry on from one operation to the next, so that small ones spread out and overlap.
  std::size_t next_core = 0;
  std::size_t moves_by_cores = 0;  // that a system DMA engine would have made
  std::vector<std::uint64_t> next_buffer_set;
  std::array<std::uint64_t, 2> staged_pieces{};  // of other operands, and of weights
  Address next_borrowed;

  // What searches for a tile found, by all that they depend on.
  struct Found {
    std::optional<TileShape> shape;
    Bytes least_size;
  };
  std::map<std::vector<std::uint64_t>, Found> searches;
};

inline std::size_t first_core_of(const Config& config, std::size_t instance,
                                 std::size_t instances) {
  return config.cores.size() * instance / instances;
}

// The part of a memory that is not reserved.
AddressRange usable_range(const Config& config, const MemoryInfo& memory);

// A dense tensor at a place that its caller has made sure of.
View scratch_tensor(std::string name, const Shape& shape, DataType dtype, MemoryId memory,
                    Address address, Role role = Role::temporary);

}  // namespace millrace
