#include "sim/compile/memory/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/icl/interval_set.hpp>
#include <numeric>

#include "models/kit/base/random.hpp"
#include "sim/compile/memory/no_room.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

using Offsets = boost::icl::right_open_interval<std::uint64_t>;
using OffsetSet = boost::icl::interval_set<std::uint64_t, std::less, Offsets>;

// Returns the offset that is as near to an end of `all` as `size` fits.
std::optional<std::uint64_t> nearest_to_an_end(const OffsetSet& free, Offsets all,
                                               std::uint64_t size, std::uint64_t alignment) {
  std::optional<std::uint64_t> lowest;
  std::uint64_t highest = 0;
  std::uint64_t above = 0;
  for (const Offsets& gap : free& all) {
    const std::uint64_t begin = round_up(gap.lower(), alignment);
    if (begin + size > gap.upper()) continue;
    if (!lowest) lowest = begin;
    highest = (gap.upper() - size) / alignment * alignment;
    above = all.upper() - gap.upper();
  }
  return !lowest || *lowest - all.lower() <= above ? lowest : highest;
}

Offsets offsets_of(AddressRange part, const MemoryInfo& memory) {
  return {(part.begin - memory.base).count(), (part.end() - memory.base).count()};
}

}  // namespace

struct Placement::Space {
  OffsetSet free;
  OffsetSet pinned;
  OffsetSet allocated;  // Tensors that are not pinned have these.
  Footprint footprint;
};

Placement::Placement(const MemoryMap& memories, std::uint64_t seed)
    : memories_(memories), seed_(seed), spaces_(memories.size()), versions_(memories.size()) {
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

// The shift follows from the tensor's name, so every iteration and every machine gets the same. A
// small tensor moves little, since there may be very many, but it also moves with those before it.
Bytes Placement::shift_of(const Tensor& tensor, MemoryId memory) const {
  // Within this distance, the usual mappings pass through all banks.
  constexpr Bytes furthest = 1_MiB;
  const MemoryInfo& info = memories_[memory];
  if (seed_ == 0 || info.kind != MemoryKind::dram) return Bytes{};
  std::uint64_t draw = seed_;
  for (const unsigned char letter : tensor.name) draw = Random(draw).at(letter);
  const std::uint64_t pages =
      std::min(furthest, tensor.size() * 4).count() / info.alignment.count();
  return info.alignment * (draw % (pages + 1));
}

Layout Placement::layout_at(MemoryId memory, Address address) const {
  return {memory, address, memories_[memory].kind == MemoryKind::l1};
}

const Footprint& Placement::footprint(MemoryId memory) const {
  return spaces_[memory].footprint;
}

void Placement::release(const Tensor& tensor, const Layout& layout) {
  if (layout.shards) {
    for (const View& shard : layout.shards->parts()) release(shard.tensor(), *shard.layout());
    return;
  }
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
  if (!tensor.shard.empty()) return place_declared_shards(tensor, id);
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
  if (!tensor.shard.empty()) return place_declared_shards(tensor, id);
  check_is_no_cache(tensor, id);
  const MemoryInfo& memory = memories_[id];
  const Bytes shift = shift_of(tensor, id);
  for (const AddressRange gap : gaps(id, memory.range())) {
    if (gap.size < shift + tensor.size()) continue;
    spaces_[id].footprint.add(tensor, tensor.size());
    // What is skipped is given up, so that the list of gaps stays short.
    spaces_[id].free.subtract(offsets_of({gap.begin, shift}, memory));
    return occupy(id, {gap.begin + shift, tensor.size()});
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
  const MemoryInfo& info = memories_[memory];
  const Bytes shift = shift_of(tensor, memory);
  // It has the shift on both sides, since it may come to lie at either end.
  const std::optional<std::uint64_t> offset =
      nearest_to_an_end(spaces_[memory].free, offsets_of(part, info), (size + shift * 2).count(),
                        info.alignment.count());
  if (!offset) return std::nullopt;

  Layout layout = occupy(memory, {info.base + Bytes{*offset} + shift, size});

  if (room(memory, part).size < spare) {
    vacate(layout, size);
    return std::nullopt;
  }
  spaces_[memory].footprint.add(tensor, size);
  return layout;
}

std::optional<Layout> Placement::try_allocate_shards(const Tensor& tensor, const Cuts& cuts,
                                                     MemoryId first_l1,
                                                     std::span<const AddressRange> parts,
                                                     Bytes spare) {
  const MemoryId end = first_l1 + count_parts(cuts);
  OffsetSet free = spaces_[first_l1].free;
  Bytes size;
  std::uint64_t alignment = 1;
  for (MemoryId id = first_l1; id < end; ++id) {
    free &= spaces_[id].free;
    free &= offsets_of(parts[id], memories_[id]);
    size = std::max(size, dense_size(part_shape(tensor.shape, cuts, id - first_l1), tensor.dtype));
    alignment = std::lcm(alignment, memories_[id].alignment.count());
  }
  const std::optional<std::uint64_t> offset = nearest_to_an_end(
      free, offsets_of(parts[first_l1], memories_[first_l1]), size.count(), alignment);
  if (!offset) return std::nullopt;
  free.subtract(Offsets{*offset, round_up(*offset + size.count(), alignment)});
  const auto is_roomy = [&](const Offsets& gap) {
    return boost::icl::length(gap) >= spare.count();
  };
  if (spare != 0_B && std::ranges::none_of(free, is_roomy)) return std::nullopt;

  return join_shards(tensor, cuts, first_l1, [&](const Tensor& shard, MemoryId id) {
    spaces_[id].footprint.add(shard, shard.size());
    return occupy(id, {memories_[id].base + Bytes{*offset}, shard.size()});
  });
}

Layout Placement::place_declared_shards(const Tensor& tensor, MemoryId first_l1) {
  if (tensor.pinned_at)
    return join_shards(tensor, tensor.shard, first_l1, std::bind_front(&Placement::pin, this));
  std::vector<AddressRange> all;
  for (MemoryId id = 0; id < memories_.size(); ++id) all.push_back(memories_[id].range());
  if (const auto layout = try_allocate_shards(tensor, tensor.shard, first_l1, all, 0_B))
    return *layout;
  const Bytes size = dense_size(part_shape(tensor.shape, tensor.shard, 0), tensor.dtype);
  throw NoRoom(tensor.where,
               fmt::format("the shards of '{}' ({} each) do not fit at one offset in their L1s",
                           tensor.name, to_text(size)),
               first_l1, size);
}

Layout Placement::join_shards(const Tensor& tensor, const Cuts& cuts, MemoryId first_l1,
                              const std::function<Layout(const Tensor&, MemoryId)>& place) const {
  Shards::Form form{cuts};
  for (std::size_t i = 0; i < count_parts(cuts); ++i) {
    Tensor shard{.name = fmt::format("{}.shard{}", tensor.name, i),
                 .where = tensor.where,
                 .shape = part_shape(tensor.shape, cuts, i),
                 .dtype = tensor.dtype,
                 .pinned_at = tensor.pinned_at,
                 .role = tensor.role};
    const Layout layout = place(shard, first_l1 + i);
    form.parts.push_back(scratch_view(std::move(shard), layout));
  }
  // Tensors whose shards are apart get ranges that are apart, since none has more shards than this.
  const MemoryInfo& first = memories_[first_l1];
  const Bytes offset = (form.parts[0].tensor_address() - first.base) * memories_.size();
  return {.memory = first_l1,
          .address = first.base + first.size + offset,
          .shards = std::make_shared<Shards>(tensor.shape, std::move(form))};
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

MemoryId declared_memory(const MemoryMap& memories, const Tensor& tensor) {
  const std::string where = tensor.where + ".in";
  if (tensor.shard.empty()) return find_memory(memories, tensor.in, where);
  const MemoryId first =
      boost::iequals(tensor.in, "l1") ? memories.l1_of(0) : find_memory(memories, tensor.in, where);
  if (memories[first].kind != MemoryKind::l1)
    throw InputError(where, R"(shards lie in the cores' L1s; give "in": "l1")");
  if (count_parts(tensor.shard) > memories.size() - first) {
    throw InputError(
        tensor.where + ".shard",
        fmt::format("{} shards need as many cores, and from {} on there are {}",
                    count_parts(tensor.shard), memories[first].name, memories.size() - first));
  }
  return first;
}

MemoryId find_memory(const MemoryMap& memories, const std::string& name, const std::string& where) {
  for (const std::string& spelling : {name, boost::to_lower_copy(name)}) {
    if (const std::optional<MemoryId> id = memories.find(spelling)) return *id;
  }
  throw InputError(where, "on this machine, " + unknown_name("memory", name, memories.names()));
}

}  // namespace millrace
