#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// An operation's tiles are walked block by block. Its staged operands are copied a block at a time.
struct TilePlan {
  struct Share {
    Worker worker;
    double step_ns;
  };

  TileShape tile;
  BufferLayout layout;
  std::vector<Share> shares;
  Staged staged;
  Shape block;  // It has whole tiles, and all of the reduction.
  Shape block_order;
  double total_ns = 0;
  double memory_ns = 0;
};

// Chooses one tile size, who runs the tiles, and what is staged. It tries the size that suits each
// kind of worker, so one that is much weaker than the rest is left out. Fails if no tile fits.
TilePlan plan_tiles(CompileContext& context, const LoopNest& nest,
                    const std::vector<Worker>& workers, const Choices& choices);

// Divides so many tiles among the shares, in proportion to their speed. `loads` has the tiles that
// each has had.
std::vector<std::uint64_t> share_out(std::uint64_t tiles,
                                     const std::vector<TilePlan::Share>& shares,
                                     const std::vector<std::uint64_t>& loads);

}  // namespace millrace
