#pragma once

#include <unordered_map>

#include "sim/compile/context.hpp"
#include "sim/ir/program.hpp"

namespace millrace {

// For each dimension of a tensor, the multiple at which its shards must start, so that they are
// boxes of every reshape that the program uses. A dimension with 0 cannot be cut.
using ShardUnits = std::unordered_map<const Tensor*, Shape>;

// It leaves out the tensors that some operation could not use in shards.
ShardUnits find_shard_units(const Program& program);

// Shards must leave this much of each L1, or an operation could find no room for its smallest tile.
Bytes room_for_least_tiles(const Program& program, const CompileContext& context);

}  // namespace millrace
