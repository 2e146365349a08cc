#pragma once

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

// An outline, filled in with the cores, buffers and places of one operation.
struct TilePlan {
  struct Share {
    Worker worker;
    double step_ns;
  };

  PlanOutline outline;
  Partition partition;
  BufferLayout layout;
  std::vector<Share> shares;  // Share i is in team i modulo their number.
};

// Picks the tightest of each set of workers with the same engine and about the same room. Their
// order does not depend on whose turn it is.
std::vector<Worker> kinds_among(const std::vector<Worker>& workers);

// Gives the tiles to the workers that have room for their buffers. Returns nothing if a team would
// be left without any. `outline.estimate` then covers workers of unequal speed.
std::optional<TilePlan> assign_tiles(const TilingJob& job, const PlanOutline& outline);

// Divides so many tiles among the shares, in proportion to their speed. `loads` has the tiles that
// each has had.
std::vector<std::uint64_t> share_out(std::uint64_t tiles, const std::vector<double>& step_ns,
                                     const std::vector<std::uint64_t>& loads);

}  // namespace millrace
