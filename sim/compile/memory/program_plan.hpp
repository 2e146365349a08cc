#pragma once

#include "sim/compile/context.hpp"
#include "sim/compile/options.hpp"
#include "sim/compile/passes/uses.hpp"
#include "sim/compile/shards/shard_rules.hpp"

namespace millrace {

// Weights that do not all fit in L2 leave a quarter of it to prefetch the others.
inline constexpr std::uint64_t prefetch_share = 4;

// A program after the passes, with what all its instances need to know to place its tensors.
struct ProgramPlan {
  ProgramPlan(Program whole, const CompileContext& context);

  // Whether a tensor has room only from its first write to its last read.
  bool is_transient(const Tensor& tensor) const;
  // The memory for a tensor that fits nowhere better, in the instance that begins at `first_core`.
  MemoryId last_resort(const Tensor& tensor, std::size_t first_core) const;

  Program program;
  UsesByTensor uses;
  ShardUnits shard_units;  // It is empty unless all cores reach each other's L1.
  Bytes least_tiles;       // Shards leave at least this much of L1.
  const MemoryMap& memories;
  MemoryId home;                       // It holds what fits nowhere better.
  MemoryId near_host;                  // It holds what is copied to or from the host.
  std::optional<MemoryId> inner_home;  // It is tried before `home`.
};

}  // namespace millrace
