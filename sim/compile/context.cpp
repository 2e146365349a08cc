#include "sim/compile/context.hpp"

#include <algorithm>
#include <stdexcept>

namespace millrace {

CompileContext::CompileContext(const Config& machine, const MemoryMap& map,
                               const Placement& tensors, std::size_t instance,
                               std::size_t instances)
    : config(machine),
      memories(map),
      placement(tensors),
      first_core(first_core_of(config, instance, instances)),
      cores(first_core_of(config, instance + 1, instances) - first_core),
      next_core(first_core),
      next_buffer_set(config.cores.size()) {
  for (MemoryId id = 0; id < memories.size(); ++id) {
    AddressRange& part = parts.emplace_back(usable_range(config, memories[id]));
    if (instances == 1 || memories[id].kind == MemoryKind::l1) continue;
    const AddressRange free = room(id);
    const Bytes alignment = memories[id].alignment;
    const Bytes share = alignment * (free.size.count() / instances / alignment.count());
    part = {free.begin + share * instance, share};
  }
}

Address CompileContext::borrow(MemoryId memory, Bytes size,
                               const std::vector<AddressRange>& in_use) {
  const AddressRange free = room(memory);
  const auto aligned_end = [&](AddressRange range) {
    return Address{round_up(range.end().value(), memories[memory].alignment.count())};
  };
  for (const Address start : {next_borrowed, free.begin}) {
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

AddressRange usable_range(const Config& config, const MemoryInfo& memory) {
  Bytes reserved;
  if (memory.kind == MemoryKind::l1) reserved = config.compile.reserved_l1;
  if (memory.name == "l2") reserved = config.compile.reserved_l2;
  return {memory.base, memory.size - std::min(memory.size, reserved)};
}

View scratch_tensor(std::string name, const Shape& shape, DataType dtype, MemoryId memory,
                    Address address, Role role) {
  return View(std::make_shared<Tensor>(Tensor{.name = std::move(name),
                                              .shape = shape.empty() ? Shape{1} : shape,
                                              .dtype = dtype,
                                              .role = role,
                                              .memory = memory,
                                              .address = address}));
}

}  // namespace millrace
