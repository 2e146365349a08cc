#include "sim/compile/tiling/tile_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <queue>
#include <set>

#include "sim/compile/memory/no_room.hpp"
#include "sim/compile/tiling/prefetch_plan.hpp"
#include "sim/compile/tiling/tile_search.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// Shares the tiles out among the workers that have room for `lead`'s buffers.
TilePlan assign(const TilingJob& job, const TileShape& tile, const Worker& lead, std::size_t cores,
                const std::vector<Worker>& workers) {
  TileEstimator of_lead(job, lead);
  of_lead.consider(tile.size, cores);
  TilePlan plan{.tile = tile,
                .layout = of_lead.layout(tile),
                .staged = job.staged,
                .block = job.nest.extents(),
                .block_order = tile.order};
  Shape trips = job.nest.trips(tile.size);
  const double steps = real(elements_of(trips));
  trips.resize(job.nest.output_loops());

  std::map<const EngineModel*, double> step_ns;  // It is 0 for an engine that needs other buffers.
  for (const Worker& worker : workers) {
    if (plan.layout.set > worker.set_size(tile.buffer_sets, plan.layout.singles) ||
        plan.layout.singles > worker.room.size)
      continue;
    const auto [known, is_new] = step_ns.try_emplace(&worker.model());
    if (is_new) {
      TileEstimator estimator(job, worker);
      estimator.consider(tile.size, cores);
      const bool is_alike = estimator.room_needed(tile) <= of_lead.room_needed(tile) &&
                            (!plan.layout.keeps_sums || estimator.layout(tile).keeps_sums);
      estimator.consider(tile.size, 1);
      if (is_alike) known->second = estimator.total_ns(tile) / steps;
    }
    if (known->second > 0) plan.shares.push_back({worker, known->second});
  }

  const std::vector<std::uint64_t> tiles =
      share_out(elements_of(trips), plan.shares, std::vector<std::uint64_t>(plan.shares.size()));
  std::vector<TilePlan::Share> busy;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (tiles[i] > 0) busy.push_back(plan.shares[i]);
    plan.total_ns = std::max(
        plan.total_ns, plan.shares[i].step_ns * steps * real(tiles[i]) / real(elements_of(trips)));
  }
  plan.shares = std::move(busy);

  // The memories that they share may be slower than any of them.
  TileEstimator fastest(
      job, std::ranges::min_element(plan.shares, {}, &TilePlan::Share::step_ns)->worker);
  fastest.consider(tile.size, plan.shares.size());
  plan.total_ns = std::max(plan.total_ns, fastest.total_ns(tile));
  plan.memory_ns = fastest.memory_ns(tile.order);
  return plan;
}

// Picks the tightest of each set of workers with the same engine and about the same room.
std::vector<Worker> kinds_among(const std::vector<Worker>& workers) {
  std::vector<Worker> kinds;
  for (const Worker& worker : workers) {
    const auto kind = std::ranges::find_if(kinds, [&worker](const Worker& other) {
      return &other.model() == &worker.model() &&
             std::bit_ceil(other.room.size.count()) == std::bit_ceil(worker.room.size.count());
    });
    if (kind == kinds.end()) {
      kinds.push_back(worker);
    } else if (worker.room.size < kind->room.size) {
      *kind = worker;
    }
  }
  return kinds;
}

// How many workers to cut tiles for: those as roomy as `lead`, or only those with its engine too.
std::set<std::size_t> core_counts(const Worker& lead, const std::vector<Worker>& workers) {
  std::size_t roomy = 0;
  std::size_t alike = 0;
  for (const Worker& worker : workers) {
    if (worker.room.size < lead.room.size) continue;
    ++roomy;
    if (&worker.model() == &lead.model()) ++alike;
  }
  return {roomy, alike};
}

// `least_size` becomes the room that the smallest tile needs.
std::optional<TilePlan> best_plan(const TilingJob& job, const std::vector<Worker>& workers,
                                  Bytes& least_size) {
  std::optional<TilePlan> best;
  for (const Worker& lead : kinds_among(workers)) {
    for (const std::size_t cores : core_counts(lead, workers)) {
      const TileSearchResult found = search_tiles(job, lead, cores);
      least_size = found.least_size;
      if (!found.shape) continue;
      TilePlan plan = assign(job, *found.shape, lead, cores, workers);
      if (!best || plan.total_ns < best->total_ns) best = std::move(plan);
    }
  }
  if (best && job.staged.operands.any() && !plan_blocks(job, *best)) return std::nullopt;
  return best;
}

}  // namespace

// What is left over goes to whoever would end first.
std::vector<std::uint64_t> share_out(std::uint64_t tiles,
                                     const std::vector<TilePlan::Share>& shares,
                                     const std::vector<std::uint64_t>& loads) {
  double total_speed = 0;
  for (const TilePlan::Share& share : shares) total_speed += 1 / share.step_ns;
  std::vector<std::uint64_t> counts;
  std::uint64_t left = tiles;
  using Bid = std::pair<double, std::size_t>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    counts.push_back(
        std::min(static_cast<std::uint64_t>(real(tiles) / shares[i].step_ns / total_speed), left));
    left -= counts[i];
    bids.emplace(real(loads[i] + counts[i] + 1) * shares[i].step_ns, i);
  }
  for (; left > 0; --left) {
    const auto [end, i] = bids.top();
    bids.pop();
    ++counts[i];
    bids.emplace(end + shares[i].step_ns, i);
  }
  return counts;
}

TilePlan plan_tiles(CompileContext& context, const LoopNest& nest,
                    const std::vector<Worker>& workers, const Choices& choices) {
  std::optional<TilePlan> best;
  Bytes least_size;
  for (const Staged& staged : staging_options(context, nest, choices)) {
    std::optional<TilePlan> plan = best_plan({context, nest, choices, staged}, workers, least_size);
    if (plan && (!best || plan->total_ns < best->total_ns)) best = std::move(plan);
  }
  // A block may be too large to stage.
  if (!best) best = best_plan({context, nest, choices}, workers, least_size);
  if (best) return std::move(*best);

  const Worker roomiest =
      std::ranges::max(kinds_among(workers), {}, [](const Worker& each) { return each.room.size; });
  const Bytes room = roomiest.set_size(1);
  const bool is_given = std::ranges::max(choices.tile) != 0;
  throw NoRoom(
      nest.op().place(),
      fmt::format("'{}' does not fit: its smallest tile{} needs {} of L1, and core {} has "
                  "{} free",
                  nest.op().output.tensor().name, is_given ? " with the sizes of compile.tile" : "",
                  to_text(least_size), roomiest.core, to_text(room)),
      roomiest.l1, std::max(least_size, room) - room);
}

}  // namespace millrace
