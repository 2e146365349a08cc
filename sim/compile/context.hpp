#pragma once

#include <map>

#include "sim/compile/memory/placement.hpp"
#include "sim/compile/network/distances.hpp"
#include "sim/compile/network/network_selector.hpp"
#include "sim/compile/options.hpp"
#include "sim/compile/tiling/dram_streams.hpp"
#include "sim/compile/tiling/plan_outline.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// The largest gap that tensors left in an instance's part of each memory, at one point of a
// program.
struct Rooms {
  std::vector<AddressRange> gaps;
  std::vector<std::uint64_t> versions;  // Placement had these for the memories then.
  std::uint64_t digest = 0;             // It covers the sizes that can change a mapping.
};

// What the parts of the compiler share, for one instance of the workload.
struct CompileContext {
  // This context has the whole machine.
  CompileContext(const Config& machine, const Topology& endpoints, Placement& tensors,
                 OperationOptions& operation_options, Labels& names);

  // The context of one of so many instances, which has an equal share of the cores, and of what is
  // now free in each memory but L1.
  CompileContext share(std::size_t instance, std::size_t instances) const;

  // The instances share the memories' bandwidth as they share the cores.
  double share_of_machine() const {
    return static_cast<double>(cores) / static_cast<double>(config.cores.size());
  }
  // The largest gap that tensors leave in its part, as far as they are placed by now.
  AddressRange free_room(MemoryId memory) const { return placement.room(memory, parts[memory]); }
  // The same for all memories at once.
  std::shared_ptr<const Rooms> free_rooms();
  // The gap that the operation that is being lowered has. Placement may be further ahead.
  AddressRange room(MemoryId memory) const { return rooms->gaps[memory]; }
  // Lends so many bytes of `memory`'s room, clear of `in_use`, for use within one operation. They
  // are taken in a ring, so that their last users have had most time to end.
  Address borrow(MemoryId memory, Bytes size, const std::vector<AddressRange>& in_use = {});

  const Config& config;
  const Topology& topology;
  const MemoryMap& memories;
  DramStreams dram_streams;
  // All instances share these two, which keep what they have worked out.
  std::shared_ptr<const NetworkDistances> distances;
  std::shared_ptr<const NetworkSelector> networks;
  Placement& placement;
  OperationOptions& options;
  Labels& labels;
  std::size_t first_core = 0, cores;
  std::vector<AddressRange> parts;  // It may use this much of each memory.

  std::shared_ptr<const Rooms> rooms, latest_rooms;

  // These carry on from one operation to the next, so that small ones spread out and overlap.
  std::size_t next_core = 0;
  // Where the last tiled operation left its result, and the first of its cores.
  struct Chain {
    std::optional<Address> result;
    std::size_t first_core = 0;
  } chain;
  std::size_t moves_by_cores = 0;  // A system DMA engine would have made these moves.
  std::vector<std::uint64_t> next_buffer_set;
  Address next_borrowed;
  struct PrefetchedPieces {
    std::uint64_t count = 0;
    std::vector<Label> labels;  // The pieces take these in turn.
  };
  PrefetchedPieces weight_pieces, other_pieces;

  std::map<PlanKey, PlanOutline> outlines;
};

inline std::size_t first_core_of(const Config& config, std::size_t instance,
                                 std::size_t instances) {
  return config.cores.size() * instance / instances;
}

}  // namespace millrace
