#pragma once

#include <bitset>
#include <cmath>
#include <vector>

#include "sim/ir/attributes.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// How an operation's work falls to teams of cores. By default, all cores are one team.
struct Division {
  std::uint64_t split = 1;  // Each of so many teams has a part of the reduction.
  bool by_owners = false;   // Each core computes the shard of the result that it holds.
};

// How a team's work is cut.
struct TileShape {
  Shape size;  // No tile is larger.
  Shape unit;  // Tiles are multiples of this, and share what is left over evenly.
  Shape order;
  std::uint64_t buffer_sets = 1;
  bool is_lean = false;  // An operand that seldom changes has only one buffer.
};

// Which of a product's two operands are prefetched into a shared memory, and loaded from there.
struct Staged {
  std::bitset<2> operands;
  MemoryId memory = 0;

  bool has(std::size_t operand) const { return operand < operands.size() && operands[operand]; }
};

// Tiles are walked block by block, so that a block's operands fit L2.
struct Blocks {
  Shape size;  // It has whole tiles, and all of the reduction. If it is empty, there is one block.
  Shape order;
  double dram_ns = 0;   // This long does it take to bring all of them.
  double stall_ns = 0;  // For this much of it, no tile can run.
};

struct Estimate {
  double ns = 0;
  double least_ns = 0;    // The plan takes this long even if no memory is ever slow to answer.
  double tail_ns = 0;     // This much of it comes after the last step.
  double host_work = 0;   // Simulating it costs about as much as so many requests.
  double steps = 1;       // The busiest core has this many.
  double mean_steps = 1;  // The cores have this many on average.
  // After so many steps, a core asks the same of the memories again.
  double period = 1;

  // Of plans that are about as fast, the one with fewer moves and steps is better: it takes less
  // energy, and less time to simulate. Half as many are worth a percent of the time.
  double cost() const {
    double root = host_work;
    for (int i = 0; i < 6; ++i) root = std::sqrt(root);
    return ns * root;
  }
};

// All that is chosen for an operation. It names no core, tensor or address, so it serves every
// operation that is alike.
struct PlanOutline {
  Division division;
  std::size_t lead = 0;   // The tiles are cut for this kind of core, in the order of kinds_among().
  std::size_t cores = 1;  // They are cut for this many.
  bool spares_cores = false;  // Further cores get none.
  // The cores take the tiles in turn, and not in runs, so that they work close together in a cache.
  bool in_waves = false;
  Staged staged;
  TileShape tile;
  Blocks blocks;
  Estimate estimate;
  bool was_timed = false;
};

// All that the choice depends on.
using PlanKey = std::pair<std::vector<std::uint64_t>, Attributes>;

}  // namespace millrace
