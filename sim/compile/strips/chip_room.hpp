#pragma once

#include <unordered_set>

#include "sim/compile/passes/pass.hpp"
#include "sim/compile/passes/uses.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// Foresees which temporaries of one instance would stay on chip if each layer ran whole, and what
// room strips could have. It counts bytes, and knows nothing of the gaps between tensors.
class ChipRoom {
 public:
  // A memory, the L1s together, or the cache.
  struct Pool {
    MemoryId memory;
    Bytes size;
    bool is_cache = false;
    bool is_sharded = false;
  };

  ChipRoom(const Program& program, const UsesByTensor& uses, const PassContext& context,
           const MemoryMap& memories);

  std::uint64_t instances() const { return instances_; }
  std::size_t cores() const { return cores_; }
  bool is_spilled(const Tensor& tensor) const { return spilled_.contains(&tensor); }
  // The pool that holds a temporary. It is null for any other tensor, and for one that is spilled.
  const Pool* pool_of(const Tensor& tensor) const;
  // The largest pool that may hold the results of an operation with these choices, or null.
  const Pool* pool_for_strips(const Choices& choices) const;

 private:
  void add_pools(const Program& program, const Config& config);
  std::vector<std::size_t> pools_for(const Choices& choices) const;

  const Config& config_;
  const MemoryMap& memories_;
  std::uint64_t instances_;
  std::size_t cores_;
  std::vector<Pool> pools_;
  std::unordered_map<const Tensor*, std::size_t> held_;
  std::unordered_set<const Tensor*> spilled_;
};

}  // namespace millrace
