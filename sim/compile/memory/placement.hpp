#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "sim/compile/memory/footprint.hpp"
#include "sim/ir/view.hpp"

namespace millrace {

// Shares out the room of the memories, and keeps the layouts that last for the whole run.
class Placement {
 public:
  // With a `seed` other than 0, each tensor in DRAM lies a random number of pages further on.
  explicit Placement(const MemoryMap& memories, std::uint64_t seed = 0);
  ~Placement();

  // Gives each tensor its lasting layout, in the memory that it names. Pinned tensors come first,
  // and may overlap each other. Returns a bound view of each tensor that is no reshape.
  std::vector<View> place(const Declarations& tensors);
  // Makes `layout` the tensor's lasting one, and returns a view that is bound to it.
  View keep(std::shared_ptr<const Tensor> tensor, const Layout& layout);
  // The lasting layout of a tensor, or of the one that it reshapes.
  const LayoutPtr& layout_of(const Tensor& tensor) const {
    return lasting_.at(&tensor.root()).layout();
  }

  // Takes the first gap that holds the tensor. Throws NoRoom if there is none.
  Layout allocate(const Tensor& tensor, MemoryId id);
  // Takes room as near to an end of `part` as the tensor fits, so that the room between stays in
  // one piece. It takes none if the tensor does not fit, or would leave no gap of `spare`.
  std::optional<Layout> try_allocate(const Tensor& tensor, MemoryId memory, AddressRange part,
                                     Bytes spare = {});
  // Does the same for shards in the L1s from `first_l1` on, which all get the same offset. `parts`
  // has the range that may be used of each memory.
  std::optional<Layout> try_allocate_shards(const Tensor& tensor, const Cuts& cuts,
                                            MemoryId first_l1, std::span<const AddressRange> parts,
                                            Bytes spare);
  // Frees allocated room. Data hazards keep its next user waiting.
  void release(const Tensor& tensor, const Layout& layout);

  // The largest gap that tensors leave in `part` of `memory`.
  AddressRange room(MemoryId memory, AddressRange part) const;
  // This number changes whenever the memory's gaps may have.
  std::uint64_t version(MemoryId memory) const { return versions_[memory]; }
  const Footprint& footprint(MemoryId memory) const;

 private:
  struct Space;

  void check_is_no_cache(const Tensor& tensor, MemoryId memory) const;
  Bytes shift_of(const Tensor& tensor, MemoryId memory) const;
  Layout layout_at(MemoryId memory, Address address) const;
  Layout pin(const Tensor& tensor, MemoryId id);
  Layout place_declared_shards(const Tensor& tensor, MemoryId first_l1);
  // Makes the layout of a sharded tensor, with `place` for the layout of each shard.
  Layout join_shards(const Tensor& tensor, const Cuts& cuts, MemoryId first_l1,
                     const std::function<Layout(const Tensor&, MemoryId)>& place) const;
  Layout occupy(MemoryId memory, AddressRange range);
  void vacate(const Layout& layout, Bytes size);
  // The gaps are aligned, and in the order of their addresses.
  std::vector<AddressRange> gaps(MemoryId memory, AddressRange part) const;

  const MemoryMap& memories_;
  std::uint64_t seed_;
  std::vector<Space> spaces_;
  std::vector<std::uint64_t> versions_;
  std::unordered_map<const Tensor*, View> lasting_;
};

// The memory that a workload or a config names. `where` takes the blame if there is none.
MemoryId find_memory(const MemoryMap& memories, const std::string& name, const std::string& where);

// The memory that a tensor's `in` names.
MemoryId declared_memory(const MemoryMap& memories, const Tensor& tensor);

}  // namespace millrace
