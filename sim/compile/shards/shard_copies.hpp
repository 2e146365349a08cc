#pragma once

#include <deque>

#include "sim/compile/context.hpp"
#include "sim/ir/operation.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// A copy whose two sides have the same dimensions, but for their order and for those of one
// element.
struct AlignedCopy {
  Action copy;
  std::vector<std::pair<std::size_t, std::size_t>> dimensions;  // These pair `from` with `to`.
};

// Reshapes the side that has merged dimensions. Returns nothing if its view does not allow that.
std::optional<AlignedCopy> align_sides(const Action& copy);

// Cuts a copy into one for each pair of shards. Those to one destination come together.
std::vector<Action> copies_between_shards(const Operation& op, const Action& copy);

// Adds a copy task. If it has the form of the one before, one L1 further on, it is one more turn of
// that one's descriptor.
void add_shard_copy(Task copy, std::deque<Task>& tasks);

// Cores that read the same shards would all queue at the first. So each starts at another, if the
// move takes longer than the further start-up for that.
bool staggers_shards(const Config& config, std::size_t core, Bytes bytes);

// Cuts up the copies among the parts of `op` that touch a sharded tensor. Each piece stays on its
// unit, and it fails if that cannot reach the shard.
void split_sharded_copies(const Operation& op, const CompileContext& context,
                          std::deque<Task>& tasks);

}  // namespace millrace
