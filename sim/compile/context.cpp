#include "sim/compile/context.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "sim/compile/repeats/digest.hpp"

namespace millrace {

CompileContext::CompileContext(const Config& machine, const Topology& endpoints, Placement& tensors,
                               OperationOptions& operation_options, Labels& names)
    : config(machine),
      topology(endpoints),
      memories(endpoints.memories()),
      dram_streams(machine.dram ? DramStreams(*machine.dram) : DramStreams()),
      distances(std::make_shared<NetworkDistances>(machine, endpoints)),
      networks(std::make_shared<NetworkSelector>(machine, endpoints)),
      placement(tensors),
      options(operation_options),
      labels(names),
      cores(config.cores.size()),
      next_buffer_set(cores) {
  for (MemoryId id = 0; id < memories.size(); ++id) {
    const MemoryInfo& memory = memories[id];
    Bytes reserved;
    if (memory.kind == MemoryKind::l1) reserved = config.compile.reserved_l1;
    if (memory.kind == MemoryKind::l2) reserved = config.compile.reserved_l2;
    parts.push_back({memory.base, memory.size - std::min(memory.size, reserved)});
  }
}

CompileContext CompileContext::share(std::size_t instance, std::size_t instances) const {
  CompileContext own(config, topology, placement, options, labels);
  std::tie(own.distances, own.networks) = std::tie(distances, networks);
  own.next_core = own.first_core = first_core_of(config, instance, instances);
  own.cores = first_core_of(config, instance + 1, instances) - own.first_core;
  for (MemoryId id = 0; id < memories.size() && instances > 1; ++id) {
    if (memories[id].kind == MemoryKind::l1) continue;
    const AddressRange free = free_room(id);
    const Bytes alignment = memories[id].alignment;
    const Bytes size = alignment * (free.size.count() / instances / alignment.count());
    own.parts[id] = {free.begin + size * instance, size};
  }
  return own;
}

std::shared_ptr<const Rooms> CompileContext::free_rooms() {
  const auto is_current = [this](MemoryId id) {
    return latest_rooms && latest_rooms->versions[id] == placement.version(id);
  };
  if (std::ranges::all_of(std::views::iota(MemoryId{0}, memories.size()), is_current))
    return latest_rooms;
  Rooms now;
  Digest digest;
  for (MemoryId id = 0; id < memories.size(); ++id) {
    now.gaps.push_back(is_current(id) ? latest_rooms->gaps[id] : free_room(id));
    now.versions.push_back(placement.version(id));
    if (id != memories.dram() && id != memories.host()) digest << now.gaps.back().size.count();
  }
  now.digest = digest.value();
  return latest_rooms = std::make_shared<const Rooms>(std::move(now));
}

Address CompileContext::borrow(MemoryId memory, Bytes size,
                               const std::vector<AddressRange>& in_use) {
  const AddressRange free = room(memory);
  const auto aligned_end = [&](AddressRange range) {
    return Address{round_up(range.end().value(), memories[memory].alignment.count())};
  };
  // Whatever takes most of the room leaves the rest in one piece.
  for (const Address start : {size * 2 > free.size ? free.begin : next_borrowed, free.begin}) {
    AddressRange taken{start, size};
    for (std::size_t pass = 0; pass < in_use.size(); ++pass) {
      for (const AddressRange& used : in_use) {
        if (used.overlaps(taken)) taken.begin = aligned_end(used);
      }
    }
    if (!free.contains(taken)) continue;
    next_borrowed = aligned_end(taken);
    return taken.begin;
  }
  throw std::logic_error("the compiler borrowed more room than it had planned for");
}

}  // namespace millrace
