#pragma once

#include "sim/compile/tiling/loop_nest.hpp"
#include "sim/compile/tiling/worker.hpp"

namespace millrace {

// An operation's loops, divided among teams of workers. Worker i is in team i modulo their number.
struct Partition {
  LoopNest nest;  // If the reduction is split, it makes only the sums of the first team.
  std::vector<Worker> workers;
  std::vector<Tile> boxes;  // Each team has one.
  Shape largest;            // No box is larger.
  // Where each team leaves its sums, and the operation that adds them up, if the reduction is
  // split.
  std::vector<View> sums;
  std::optional<Operation> sum;
  // For each operand, whether each team finds all that it needs in its own shard.
  std::vector<bool> is_local;
  // For each operand, how many different parts of it the teams need.
  std::vector<std::uint64_t> distinct;
};

// The divisions that the choices allow and that are worth a look.
std::vector<Division> divisions_for(const CompileContext& context, const LoopNest& nest,
                                    const std::vector<Worker>& workers, const Choices& choices);

// Returns nothing if the operation cannot be divided so. It fails if the choices insist on that.
std::optional<Partition> divide(const CompileContext& context, const LoopNest& nest,
                                const std::vector<Worker>& workers, const Choices& choices,
                                Division division);

}  // namespace millrace
