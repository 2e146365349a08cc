#include "sim/compile/memory/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/icl/interval_set.hpp>

#include "sim/compile/memory/no_room.hpp"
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
  OffsetSet allocated;  // Tensors that are not pinned have these.
  Footprint footprint;
};

Placement::Placement(const MemoryMap& memories)
    : memories_(memories), spaces_(memories.size()), versions_(memories.size()) {
  for (MemoryId id = 0; id < memories.size(); ++id) {
    spaces_[id].free.add(Offsets{0, memories[id].size.count()});
  }
}

Placement::~Placement() = default;

std::vector<View> Placement::place(const Declarations& tensors) {
  Declarations owners;
  std::ranges::copy_if(tensors, std::back_inserter(owners),
                       [](const auto& tensor) { return !tensor->base; });
  for (const auto& tensor : owners) {
    const MemoryId memory = declared_memory(memories_, *tensor);
    if (tensor->pinned_at) keep(tensor, pin(*tensor, memory));
  }
  std::vector<View> placed;
  for (const auto& tensor : owners) {
    if (!tensor->pinned_at) keep(tensor, allocate(*tensor, declared_memory(memories_, *tensor)));
    placed.push_back(lasting_.at(tensor.get()));
  }
  return placed;
}

View Placement::keep(std::shared_ptr<const Tensor> tensor, const Layout& layout) {
  View& whole = lasting_[tensor.get()];
  return whole = View(std::move(tensor), std::make_shared<Layout>(layout));
}

void Placement::check_is_no_cache(const Tensor& tensor, MemoryId memory) const {
  if (memories_[memory].size != Bytes{}) return;
  throw NoRoom(tensor.where + ".in",
               fmt::format("'{}' does not fit in l2, which is all cache", tensor.name), memory,
               tensor.size());
}

Layout Placement::layout_at(MemoryId memory, Address address) const {
  return {memory, address, memories_[memory].kind == MemoryKind::l1};
}

const Footprint& Placement::footprint(MemoryId memory) const {
  return spaces_[memory].footprint;
}

void Placement::release(const Tensor& tensor, const Layout& layout) {
  spaces_[layout.memory].footprint.remove(tensor, tensor.size());
  vacate(layout, tensor.size());
}

void Placement::vacate(const Layout& layout, Bytes size) {
  const MemoryInfo& memory = memories_[layout.memory];
  const std::uint64_t start = (layout.address - memory.base).count();
  const Offsets offsets{start, start + size.count()};
  Space& space = spaces_[layout.memory];
  ++versions_[layout.memory];
  space.allocated.subtract(offsets);
  // Its padding comes back too, but for what a pinned tensor has there.
  const OffsetSet room(Offsets{
      start, std::min(round_up(offsets.upper(), memory.alignment.count()), memory.size.count())});
  space.free += room - space.pinned;
}

Layout Placement::pin(const Tensor& tensor, MemoryId id) {
  check_is_no_cache(tensor, id);
  const MemoryInfo& memory = memories_[id];
  const Bytes start = *tensor.pinned_at;
  const Bytes end = start + tensor.size();
  const std::string where = tensor.where + ".address";
  if (end > memory.size) {
    throw NoRoom(where,
                 fmt::format("'{}' does not fit: {} at {:#x} end {} beyond the {} of {}",
                             tensor.name, to_text(tensor.size()), start.count(),
                             to_text(end - memory.size), to_text(memory.size), memory.name),
                 id, end - memory.size);
  }
  const Offsets offsets{start.count(), end.count()};
  Space& space = spaces_[id];
  if (boost::icl::intersects(space.allocated, offsets)) {
    throw InputError(where, fmt::format("{:#x} in {} is given to an earlier tensor that has no "
                                        "address; pin that one too, or declare this one with it",
                                        start.count(), memory.name));
  }
  space.footprint.add(tensor, tensor.size() - Bytes{boost::icl::length(space.pinned & offsets)});
  ++versions_[id];
  space.pinned.add(offsets);
  space.free.subtract(offsets);
  return layout_at(id, memory.base + start);
}

Layout Placement::allocate(const Tensor& tensor, MemoryId id) {
  check_is_no_cache(tensor, id);
  const MemoryInfo& memory = memories_[id];
  for (const AddressRange gap : gaps(id, memory.range())) {
    if (gap.size < tensor.size()) continue;
    spaces_[id].footprint.add(tensor, tensor.size());
    return occupy(id, {gap.begin, tensor.size()});
  }
  const Bytes left = room(id, memory.range()).size;
  throw NoRoom(
      tensor.where,
      fmt::format("'{}' ({}) does not fit in {}, which has {} left of {}", tensor.name,
                  to_text(tensor.size()), memory.name, to_text(left), to_text(memory.size)),
      id, tensor.size() - left);
}

std::optional<Layout> Placement::try_allocate(const Tensor& tensor, MemoryId memory,
                                              AddressRange part, Bytes spare) {
  const Bytes size = tensor.size();
  std::vector<AddressRange> fitting = gaps(memory, part);
  std::erase_if(fitting, [size](AddressRange gap) { return gap.size < size; });
  if (fitting.empty()) return std::nullopt;
  const bool is_low = fitting.front().begin - part.begin <= part.end() - fitting.back().end();
  const Bytes alignment = memories_[memory].alignment;
  const AddressRange high = fitting.back();
  const Address address =
      is_low ? fitting.front().begin
             : high.begin + alignment * ((high.size - size).count() / alignment.count());
  const Layout layout = occupy(memory, {address, size});
  if (room(memory, part).size < spare) {
    vacate(layout, size);
    return std::nullopt;
  }
  spaces_[memory].footprint.add(tensor, size);
  return layout;
}

Layout Placement::occupy(MemoryId memory, AddressRange range) {
  const MemoryInfo& info = memories_[memory];
  const std::uint64_t start = (range.begin - info.base).count();
  const std::uint64_t end = start + range.size.count();
  ++versions_[memory];
  spaces_[memory].allocated.add(Offsets{start, end});
  // The padding is taken too, so that no sliver stays in the list of gaps.
  spaces_[memory].free.subtract(Offsets{start, round_up(end, info.alignment.count())});
  return layout_at(memory, range.begin);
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

MemoryId find_memory(const MemoryMap& memories, const std::string& name, const std::string& where) {
  for (const std::string& spelling : {name, boost::to_lower_copy(name)}) {
    if (const std::optional<MemoryId> id = memories.find(spelling)) return *id;
  }
  throw InputError(where, "on this machine, " + unknown_name("memory", name, memories.names()));
}

}  // namespace millrace
