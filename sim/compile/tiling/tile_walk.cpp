// These functions of TileEstimator work out which tiles fall to a core, and which operands it must
// load for them.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "sim/compile/tiling/tile_estimate.hpp"

namespace millrace {

double evenness(std::uint64_t extent, std::uint64_t size, std::uint64_t granule) {
  if (size % granule != 0) return 1;
  return real(round_up(extent, granule)) / real(round_up(extent, size));
}

double loads_of(const LoopNest& nest, std::size_t operand, const Shape& trips, const Shape& order) {
  double loads = 1;
  double steps = 1;
  const auto enter = [&](std::size_t loop) {
    steps *= real(trips[loop]);
    if (trips[loop] > 1 && nest.depends_on(operand, loop)) loads = steps;
  };
  for (const std::size_t loop : order) enter(loop);
  if (nest.has_reduction()) enter(trips.size() - 1);
  return loads;
}

TileEstimator::Rounds TileEstimator::rounds_of(const PlanOutline& plan) const {
  const double cores = std::clamp(std::floor(real(plan.cores) / teams_), 1.0, tiles_);
  return {cores, std::ceil(tiles_ / cores)};
}

bool TileEstimator::has_blocks(const PlanOutline& plan) const {
  return plan.staged.operands.any() && !plan.blocks.size.empty() && teams_ == 1 &&
         plan.blocks.size != job_.partition.largest;
}

TileEstimator::Deal TileEstimator::deal_of_all(const PlanOutline& plan) const {
  const Rounds rounds = rounds_of(plan);
  return {trips_, rounds.count, rounds.count * rounds.cores == tiles_};
}

// Cores that get nothing of a small block work on the next ones meanwhile.
TileEstimator::Deal TileEstimator::deal_of(const PlanOutline& plan) const {
  if (!has_blocks(plan)) return deal_of_all(plan);
  Shape trips = trips_of(plan.blocks.size, plan.tile.size);
  const double run = real(elements_of(trips)) / depth_ / rounds_of(plan).cores;
  return run < 1 ? deal_of_all(plan)
                 : Deal{std::move(trips), std::ceil(run), run == std::ceil(run)};
}

// A tile ends with a store, and a staged operand's next block begins with a prefetch.
double TileEstimator::period_of(const PlanOutline& plan) const {
  const Rounds rounds = rounds_of(plan);
  double tiles = 1;
  for (const std::size_t operand : {0, 1}) {
    if (!has_blocks(plan) || !plan.staged.has(operand)) continue;
    const double blocks =
        loads_of(job_.nest(), operand, job_.nest().trips(plan.blocks.size), plan.blocks.order);
    if (blocks > 1) tiles = std::max(tiles, tiles_ / blocks / rounds.cores);
  }
  return rounds.count == 1 ? 1 : tiles * depth_;
}

double TileEstimator::moves_in_run(std::size_t operand, const Shape& order,
                                   const Deal& deal) const {
  const double tiles = real(elements_of(deal.trips)) / depth_;
  const double loads = loads_of(job_.nest(), operand, deal.trips, order);
  if (loads >= tiles) return loads / tiles * deal.run;
  // A core's run of tiles may begin anywhere among those that share one load.
  const double each = tiles / loads;
  const bool is_in_step =
      deal.is_even && (std::fmod(deal.run, each) == 0 || std::fmod(each, deal.run) == 0);
  return std::min(loads,
                  is_in_step ? std::ceil(deal.run / each) : std::ceil((deal.run - 1) / each) + 1);
}

double TileEstimator::moves_a_core(std::size_t operand, const PlanOutline& plan) const {
  if (plan.in_waves) {
    const double loads = loads_of(job_.nest(), operand, trips_, plan.tile.order);
    if (loads > 1) return std::max(loads / tiles_, 1.0) * rounds_of(plan).count;
  }
  return moves_in_run(operand, plan.tile.order, deal_of_all(plan));
}

// A tile stays in L1 from one block to the next only if its core has the same place in both.
double TileEstimator::moves_in_blocks(std::size_t operand, const PlanOutline& plan) const {
  const LoopNest& nest = job_.nest();
  const double rounds = rounds_of(plan).count;
  const double loads = loads_of(nest, operand, trips_, plan.tile.order);
  if (loads == 1 || loads > tiles_) return moves_a_core(operand, plan);
  const Deal deal = deal_of(plan);
  const double in_one =
      deal.trips == trips_ ? deal.run : moves_in_run(operand, plan.tile.order, deal);
  const bool keeps_its_place =
      in_one == 1 ? deal.is_even
                  : loads_of(nest, operand, trips_of(plan.blocks.size, plan.tile.size),
                             plan.tile.order) == 1;
  const double blocks = loads_of(nest, operand, nest.trips(plan.blocks.size), plan.blocks.order);
  return keeps_its_place ? std::min(rounds, blocks) : in_one * rounds / deal.run;
}

TileEstimator::Spread TileEstimator::spread_of_wave(std::size_t operand,
                                                    const PlanOutline& plan) const {
  Spread spread{1, 1};
  double cores = rounds_of(plan).cores;
  for (const std::size_t loop : plan.tile.order | std::views::reverse) {
    const double places = std::min(cores, real(trips_[loop]));
    cores /= places;
    if (job_.nest().depends_on(operand, loop)) spread.tiles *= places;
    if (job_.nest().runs_along_rows(operand, loop)) spread.side_by_side *= places;
  }
  return spread;
}

TileEstimator::Spread TileEstimator::spread_of(std::size_t operand, const PlanOutline& plan) const {
  const Rounds rounds = rounds_of(plan);
  if (plan.in_waves) return spread_of_wave(operand, plan);
  const auto [trips, run, is_even] = deal_of(plan);
  Spread spread{1, 1};
  // Cores whose runs begin a whole number of turns apart are at the same place of an inner loop.
  auto apart = static_cast<std::uint64_t>(run);
  for (const std::size_t loop : plan.tile.order | std::views::reverse) {
    const std::uint64_t common = is_even ? std::gcd(apart, trips[loop]) : 1;
    const double places = real(trips[loop] / common);
    if (job_.nest().depends_on(operand, loop)) spread.tiles *= places;
    // Of cores with runs of unequal length, few are in the same rows unless those are all alike.
    const bool is_abreast = is_even || loop == plan.tile.order.front();
    if (job_.nest().runs_along_rows(operand, loop) && is_abreast) spread.side_by_side *= places;
    apart = common == trips[loop] ? apart / common : 1;
  }
  return {std::min(spread.tiles, rounds.cores) * real(job_.partition.distinct[operand]),
          std::min(spread.side_by_side, rounds.cores)};
}

// The share of the cores' loads that multicast leaves. It joins only those of one block.
double TileEstimator::share_sent(std::size_t operand, const PlanOutline& plan,
                                 Spread spread) const {
  double sharers = rounds_of(plan).cores * teams_ / spread.tiles;
  if (has_blocks(plan)) {
    double in_block = 1;
    for (const std::size_t loop : plan.tile.order) {
      if (!job_.nest().depends_on(operand, loop))
        in_block *= real(ceil_div(plan.blocks.size[loop], plan.tile.size[loop]));
    }
    sharers = std::min(sharers, in_block);
  }
  return 1 / sharers;
}

// The busiest core's mean tile over the largest. Only the loops that its run spans even out.
double TileEstimator::mean_work(const PlanOutline& plan) const {
  const EngineModel::Granules granules = worker_.model().granules();
  double mean = 1;
  Deal deal = deal_of(plan);
  // Runs of unequal length begin elsewhere in each block.
  if (!deal.is_even) deal = deal_of_all(plan);
  for (const std::size_t loop : plan.tile.order | std::views::reverse) {
    deal.run /= real(deal.trips[loop]);
    if (trips_[loop] == 1 || (deal.run < 1 && deal.trips[loop] > 1)) continue;
    const auto side = job_.nest().loops()[loop].granule;
    mean *= evenness(job_.partition.largest[loop], plan.tile.size[loop],
                     side != nullptr ? granules.*side : 1);
  }
  return mean;
}

}  // namespace millrace
