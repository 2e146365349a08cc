#include "sim/compile/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/icl/interval_set.hpp>

#include "sim/compile/no_room.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

using Offsets = boost::icl::right_open_interval<std::uint64_t>;
using OffsetSet = boost::icl::interval_set<std::uint64_t, std::less, Offsets>;

}  // namespace

struct Placement::Space {
  OffsetSet free;
  OffsetSet pinned;
  OffsetSet allocated;  // to tensors that are not pinned
  Footprint footprint;
};

Placement::Placement(const MemoryMap& memories) : memories_(memories), spaces_(memories.size()) {
  for (MemoryId id = 0; id < memories.size(); ++id) {
    spaces_[id].free.add(Offsets{0, memories[id].size.count()});
  }
}

Placement::~Placement() = default;

void Placement::place(const Declarations& tensors) {
  for (const auto& tensor : tensors) {
    if (tensor->base) continue;

    tensor->memory = find_memory(tensor->in, tensor->where + ".in");
    if (memories_[tensor->memory].size == Bytes{}) {
      throw NoRoom(tensor->where + ".in",
                   fmt::format("'{}' does not fit in l2, which is all cache", tensor->name),
                   tensor->memory, tensor->size());
    }
    tensor->is_in_l1 = memories_[tensor->memory].kind == MemoryKind::l1;

    if (tensor->pinned_at) pin(*tensor);
  }
  for (const auto& tensor : tensors) {
    if (tensor->base) {
      tensor->follow_base();
    } else if (!tensor->pinned_at) {
      allocate(*tensor);
    }
  }
}

const Footprint& Placement::footprint(MemoryId memory) const {
  return spaces_[memory].footprint;
}

void Placement::release(const Tensor& tensor) {
  spaces_[tensor.memory].footprint.remove(tensor, tensor.size());
  vacate(tensor);
}

void Placement::vacate(const Tensor& tensor) {
  const MemoryInfo& memory = memories_[tensor.memory];
  const std::uint64_t start = (tensor.address - memory.base).count();
  const Offsets offsets{start, start + tensor.size().count()};
  Space& space = spaces_[tensor.memory];
  space.allocated.subtract(offsets);
  // Its padding comes back too, but for what a pinned tensor has there.
  const OffsetSet room(Offsets{
      start, std::min(round_up(offsets.upper(), memory.alignment.count()), memory.size.count())});
  space.free += room - space.pinned;
}

MemoryId Placement::find_memory(const std::string& name, const std::string& where) const {
  for (const std::string& spelling : {name, boost::to_lower_copy(name)}) {
    if (const std::optional<MemoryId> id = memories_.find(spelling)) return *id;
  }
  throw InputError(where, "on this machine, " + unknown_name("memory", name, memories_.names()));
}

void Placement::pin(Tensor& tensor) {
  const MemoryInfo& memory = memories_[tensor.memory];
  const Bytes start = *tensor.pinned_at;
  const Bytes end = start + tensor.size();
  const std::string where = tensor.where + ".address";
  if (end > memory.size) {
    throw NoRoom(where,
                 fmt::format("'{}' does not fit: {} at {:#x} end {} beyond the {} of {}",
                             tensor.name, to_text(tensor.size()), start.count(),
                             to_text(end - memory.size), to_text(memory.size), memory.name),
                 tensor.memory, end - memory.size);
  }
  const Offsets offsets{start.count(), end.count()};
  Space& space = spaces_[tensor.memory];
  if (boost::icl::intersects(space.allocated, offsets)) {
    throw InputError(where, fmt::format("{:#x} in {} is given to an earlier tensor that has no "
                                        "address; pin that one too, or declare this one with it",
                                        start.count(), memory.name));
  }
  space.footprint.add(tensor, tensor.size() - Bytes{boost::icl::length(space.pinned & offsets)});
  space.pinned.add(offsets);
  space.free.subtract(offsets);
  tensor.address = memory.base + start;
}

void Placement::allocate(Tensor& tensor) {
  const MemoryInfo& memory = memories_[tensor.memory];
  for (const AddressRange gap : gaps(tensor.memory, memory.range())) {
    if (gap.size < tensor.size()) continue;
    occupy(tensor, tensor.memory, gap.begin);
    return spaces_[tensor.memory].footprint.add(tensor, tensor.size());
  }
  const Bytes left = room(tensor.memory, memory.range()).size;
  throw NoRoom(
      tensor.where,
      fmt::format("'{}' ({}) does not fit in {}, which has {} left of {}", tensor.name,
                  to_text(tensor.size()), memory.name, to_text(left), to_text(memory.size)),
      tensor.memory, tensor.size() - left);
}

bool Placement::try_place(Tensor& tensor, MemoryId memory, AddressRange part, Bytes spare) {
  const Bytes size = tensor.size();
  std::vector<AddressRange> fitting = gaps(memory, part);
  std::erase_if(fitting, [size](AddressRange gap) { return gap.size < size; });
  if (fitting.empty()) return false;
  const bool is_low = fitting.front().begin - part.begin <= part.end() - fitting.back().end();
  const Bytes alignment = memories_[memory].alignment;
  const AddressRange high = fitting.back();
  occupy(tensor, memory,
         is_low ? fitting.front().begin
                : high.begin + alignment * ((high.size - size).count() / alignment.count()));
  if (room(memory, part).size < spare) {
    vacate(tensor);
    return false;
  }
  spaces_[memory].footprint.add(tensor, size);
  return true;
}

void Placement::occupy(Tensor& tensor, MemoryId memory, Address address) {
  const MemoryInfo& info = memories_[memory];
  tensor.memory = memory;
  tensor.is_in_l1 = info.kind == MemoryKind::l1;
  tensor.address = address;
  const std::uint64_t start = (address - info.base).count();
  const std::uint64_t end = start + tensor.size().count();
  spaces_[memory].allocated.add(Offsets{start, end});
  // With its padding, so that no sliver stays in the list of gaps.
  spaces_[memory].free.subtract(Offsets{start, round_up(end, info.alignment.count())});
}

std::vector<AddressRange> Placement::gaps(MemoryId memory, AddressRange part) const {
  const MemoryInfo& info = memories_[memory];
  std::vector<AddressRange> found;
  for (const Offsets& gap : spaces_[memory].free) {
    const Address begin =
        std::max(part.begin, info.base + Bytes{round_up(gap.lower(), info.alignment.count())});
    const Address end = std::min(part.end(), info.base + Bytes{gap.upper()});
    if (begin < end) found.push_back({begin, end - begin});
  }
  return found;
}

AddressRange Placement::room(MemoryId memory, AddressRange part) const {
  AddressRange largest{part.begin, Bytes{}};
  for (const AddressRange gap : gaps(memory, part)) {
    if (gap.size > largest.size) largest = gap;
  }
  return largest;
}

}  // namespace millrace
