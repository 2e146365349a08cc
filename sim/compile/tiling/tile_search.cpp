#include "sim/compile/tiling/tile_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "sim/compile/tiling/block_plan.hpp"

namespace millrace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

struct TileSide {
  std::uint64_t size, unit;
};

// Tiles along an operand's rows are best whole accesses of its memory.
std::uint64_t elements_of_an_access(const TilingJob& job, std::size_t loop) {
  std::uint64_t elements = 1;
  for (std::size_t operand = 0; operand < job.nest().operand_count(); ++operand) {
    const View& view = job.nest().operand(operand);
    if (!job.nest().runs_along_rows(operand, loop)) continue;
    const Bytes access = job.context.memories[view.memory()].access_size;
    elements = std::max(elements, std::bit_floor(access.count() * 8 / info(view.dtype()).bits));
  }
  return elements;
}

// Lists the sides that cut the loop into 1, 2, 3, 4, 6, 8, 12... even pieces, or into pieces that
// go evenly into the cores. The largest comes first.
std::vector<TileSide> tile_sides(const TilingJob& job, std::size_t index, const NamedEngine& engine,
                                 std::uint64_t cores, bool is_strict, Effort effort) {
  const LoopNest::Loop& loop = job.nest().loops()[index];
  const std::uint64_t extent = job.partition.largest[index];
  if (const std::uint64_t given = job.choices.tile[static_cast<std::size_t>(loop.name)];
      given != 0) {
    const std::uint64_t size = std::min(round_up(given, loop.alignment), extent);
    return {{size, size}};
  }
  std::vector<TileSide> sides{{extent, extent}};
  if (loop.name == LoopName::k && !engine.rules.split_depth) return sides;

  if (job.choices.power_of_two_tiles && job.nest().op().is_product() && loop.name <= LoopName::k) {
    for (std::uint64_t size = std::bit_floor(extent - 1); size >= loop.alignment; size /= 2) {
      if (size % loop.alignment == 0) sides.push_back({size, size});
    }
    return sides;
  }

  std::set<std::uint64_t> counts;
  for (std::uint64_t pieces = 2; pieces < 2 * extent;
       pieces += std::max<std::uint64_t>(1, std::bit_floor(pieces) / 2))
    counts.insert(pieces);
  if (index < job.nest().output_loops()) {
    for (std::uint64_t pieces = cores >> std::countr_zero(cores); pieces < 8 * cores; pieces *= 2)
      counts.insert(pieces);
    counts.insert(static_cast<std::uint64_t>(std::sqrt(real(cores))));
  }

  const EngineModel::Granules granules = engine.model->granules();
  const std::uint64_t granule = loop.granule != nullptr ? granules.*loop.granule : 1;
  const std::uint64_t access = elements_of_an_access(job, index);
  const auto add = [&](std::uint64_t even, std::uint64_t wanted_unit) {
    const std::uint64_t unit = std::lcm(wanted_unit, loop.alignment);
    const std::uint64_t size = round_up(even, unit);
    // Another tool's count holds only for tiles of one size and a remainder.
    if (size < extent && std::ranges::count(sides, size, &TileSide::size) == 0)
      sides.push_back({size, engine.model->counts_whole_operations() ? size : unit});
  };
  const bool is_firm = is_strict && granules.are_firm;
  for (const std::uint64_t pieces : counts) {
    const std::uint64_t even = ceil_div(extent, pieces);
    const bool fills_engine = granule > 1 && (is_firm || 2 * even > granule);
    if (fills_engine) add(even, granule);
    // Equal tiles that leave some of the engine idle may still suit the cores or L1 better.
    if (!fills_engine || (effort != Effort::quick && !is_firm && pieces <= 2 * cores))
      add(even, std::min(access, std::bit_floor(even)));
  }
  std::ranges::sort(sides, std::greater{}, &TileSide::size);
  return sides;
}

// The engine's cycles for all tiles of this size.
std::uint64_t total_cycles(const TilingJob& job, const EngineModel& model, const Shape& size) {
  const Shape& extents = job.partition.largest;
  Action part = job.nest().op().action();
  std::uint64_t total = 0;
  for (std::uint64_t edges = 0; edges < 1ULL << size.size(); ++edges) {
    Shape piece = size;
    std::uint64_t count = 1;
    for (std::size_t loop = 0; loop < size.size(); ++loop) {
      const bool is_edge = (edges >> loop & 1U) != 0;
      if (is_edge) piece[loop] = extents[loop] % size[loop];
      count *= is_edge ? std::min<std::uint64_t>(piece[loop], 1) : extents[loop] / size[loop];
    }
    if (count == 0) continue;
    job.nest().cut_largest(piece, part);
    Work work = part.work();
    if (auto* const product = std::get_if<MatrixWork>(&work)) product->is_later_tile = true;
    total += count * model.cost(work).cycles.count();
  }
  return total;
}

std::vector<Shape> allowed_orders(const LoopNest& nest, const Choices& choices) {
  const std::vector<Shape>& orders = nest.orders();
  if (choices.order == LoopOrder::automatic) return orders;
  return {choices.order == LoopOrder::m_outer ? orders.front() : orders.back()};
}

// A beam search that starts from a team's whole box and shrinks one loop a step. Each variant has a
// beam of its own, and each tile is rated for all of them.
class Search {
 public:
  Search(const TilingJob& job, const Worker& worker, const std::vector<PlanOutline>& variants,
         Effort effort, std::uint64_t buffer_sets, bool is_strict)
      : job_(job),
        model_(worker.model()),
        estimator_(job, worker),
        orders_(allowed_orders(job.nest(), job.choices)),
        beam_width_(effort != Effort::quick ? 24 : 4),
        patience_(effort != Effort::quick ? 6 : 3),
        most_kept_(effort != Effort::quick ? 256 : 4),
        budget_(worker.set_size(1)),
        block_budget_(block_budget(job.context, job.nest())) {
    for (const PlanOutline& variant : variants) {
      lanes_.push_back({variant});
      lanes_.back().plan.tile.buffer_sets = buffer_sets;
    }
    const std::uint64_t cores = ceil_div(variants[0].cores, job.partition.boxes.size());
    for (std::size_t loop = 0; loop < job.nest().loops().size(); ++loop)
      sides_.push_back(
          tile_sides(job, loop, worker.params->engines[worker.engine], cores, is_strict, effort));
    if (is_strict && model_.counts_whole_operations())
      whole_cycles_ = total_cycles(job, model_, job.partition.largest);
  }

  TileSearchResult run() {
    std::set<Shape> next{largest()};
    for (unsigned vain_steps = 0; !next.empty() && vain_steps < patience_;) {
      has_gained_ = false;
      for (const Shape& size : next) rate(size);
      const auto has_a_plan = [](const Lane& lane) { return !lane.best.empty(); };
      vain_steps = !has_gained_ && std::ranges::any_of(lanes_, has_a_plan) ? vain_steps + 1 : 0;
      next = shrink();
    }
    // The beam never grows a loop again, so it may have cut one too far on its way.
    do {
      has_gained_ = false;
      for (const Shape& size : trades()) rate(size);
    } while (has_gained_);

    for (const Shape& size : deepened()) rate(size);

    TileSearchResult found{.least_size = least_size_};
    for (Lane& lane : lanes_) {
      for (auto& [cost, plan] : lane.best) found.plans.push_back(std::move(plan));
    }
    return found;
  }

 private:
  struct Lane {
    PlanOutline plan;
    std::vector<std::pair<double, Shape>> rated;  // These are the scores of the last step.
    std::multimap<double, PlanOutline> best;
  };

  Shape largest() const {
    const LoopNest& nest = job_.nest();
    Shape size;
    for (const auto& sides : sides_) size.push_back(sides.front().size);
    // A tile with a part of a group's channels has no other group, whatever the engine prefers.
    for (std::size_t loop = 0; loop < size.size() && !nest.allows(size); ++loop) {
      const LoopNest::Loop& cut = nest.loops()[loop];
      if (cut.name == LoopName::groups &&
          job_.choices.tile[static_cast<std::size_t>(cut.name)] == 0)
        size[loop] = std::min(cut.alignment, cut.extent);
    }
    if (!nest.allows(size)) {
      nest.op().fail(
          "a tile of several groups has all their channels; leave tile.groups, or tile.n and "
          "tile.k, at 0");
    }
    return size;
  }

  Shape units_of(Shape size) const {
    for (std::size_t loop = 0; loop < size.size(); ++loop) {
      const auto side = std::ranges::find(sides_[loop], size[loop], &TileSide::size);
      if (side != sides_[loop].end()) size[loop] = side->unit;
    }
    return size;
  }

  std::set<Shape> shrink() {
    std::set<Shape> beams;
    for (Lane& lane : lanes_) {
      std::ranges::sort(lane.rated);
      for (const auto& [score, size] : lane.rated | std::views::take(beam_width_))
        beams.insert(size);
      lane.rated.clear();
    }
    std::set<Shape> smaller;
    for (const Shape& larger : beams) {
      for (std::size_t loop = 0; loop < sides_.size(); ++loop) {
        Shape size = larger;
        for (const TileSide& side : sides_[loop]) {
          size[loop] = side.size;
          if (side.size >= larger[loop] || !job_.nest().allows(size) || !adds_up(size)) continue;
          smaller.insert(size);
          break;
        }
      }
    }
    return smaller;
  }

  // The new tiles that are longer than a lane's best in one loop, and perhaps shorter in another.
  std::set<Shape> trades() const {
    std::set<Shape> sizes;
    for (const Lane& lane : lanes_) {
      if (lane.best.empty()) continue;
      const Shape& best = lane.best.begin()->second.tile.size;
      for (std::size_t pair = 0; pair < best.size() * best.size(); ++pair) {
        for (const auto& [longer, shorter] :
             {std::pair(1, 0), {1, 1}, {2, 1}, {3, 1}, {1, 2}, {3, 2}}) {
          Shape size = best;
          if (move_side(size, pair / best.size(), -longer) &&
              move_side(size, pair % best.size(), shorter) && !rated_.contains(size) &&
              job_.nest().allows(size) && adds_up(size))
            sizes.insert(size);
        }
      }
    }
    return sizes;
  }

  // Sums that wait in L1 cost its bandwidth at each step of a reduction, and the listed sides lie
  // far apart. These are the best tiles with as few such steps as fit, which join the list.
  std::set<Shape> deepened() {
    std::set<Shape> sizes;
    for (const auto& [cost, plan] : spilling_) {
      const std::uint64_t listed = units_of(plan.tile.size).back();
      // A side that is its own unit was given, or must stay as it is.
      if (listed == plan.tile.size.back()) continue;
      // Half an access costs the memory a little, which a step less may be worth.
      const std::uint64_t finer = std::lcm(std::lcm(ceil_div(listed, 2), model_.granules().k),
                                           job_.nest().loops().back().alignment);
      for (const std::uint64_t unit : {listed, std::min(listed, finer)}) {
        Shape size = plan.tile.size;
        size.back() = deepest_side(plan, unit);
        if (rated_.contains(size) || !job_.nest().allows(size) || !adds_up(size)) continue;
        sides_.back().push_back({size.back(), unit});
        sizes.insert(size);
      }
    }
    return sizes;
  }

  std::uint64_t deepest_side(PlanOutline plan, std::uint64_t unit) {
    const std::uint64_t extent = job_.partition.largest.back();
    std::uint64_t& side = plan.tile.size.back();
    std::uint64_t deepest = side;
    estimator_.consider(plan.tile.size);
    while (estimator_.spills_sums() && estimator_.room_needed(plan) <= budget_) {
      deepest = side;
      side = std::min(extent, round_up(ceil_div(extent, ceil_div(extent, side) - 1), unit));
      estimator_.consider(plan.tile.size);
    }
    return deepest;
  }

  // Moves so many places down a loop's list of sides, if the list has them.
  bool move_side(Shape& size, std::size_t loop, int places) const {
    const std::vector<TileSide>& sides = sides_[loop];
    const std::ptrdiff_t index =
        std::ranges::find(sides, size[loop], &TileSide::size) - sides.begin() + places;
    if (index < 0 || index >= std::ssize(sides)) return false;
    size[loop] = sides[index].size;
    return true;
  }

  bool adds_up(const Shape& size) const {
    return !whole_cycles_ || total_cycles(job_, model_, size) == *whole_cycles_;
  }

  // Orders that differ only in loops of one tile make the same plan.
  bool has_one_order(const Shape& size) const {
    const auto cut_loops = [&](Shape order) {
      const auto is_whole = [&](std::size_t loop) {
        return size[loop] == job_.partition.largest[loop];
      };
      order.erase(std::ranges::remove_if(order, is_whole).begin(), order.end());
      return order;
    };
    return cut_loops(orders_.front()) == cut_loops(orders_.back());
  }

  void rate(const Shape& size) {
    const bool is_new = rated_.insert(size).second;
    estimator_.consider(size);
    const std::size_t orders = has_one_order(size) ? 1 : orders_.size();
    for (Lane& lane : lanes_) {
      lane.plan.tile.size = size;
      double score = never;
      for (const Shape& order : std::span(orders_).first(orders)) {
        lane.plan.tile.order = order;
        score = std::min(score, rate(lane, is_new));
      }
      lane.rated.emplace_back(score, size);
    }
  }

  double rate(Lane& lane, bool is_new_size) {
    PlanOutline& plan = lane.plan;
    plan.tile.is_lean = false;
    Bytes room = estimator_.room_needed(plan);
    if (room > budget_) {
      plan.tile.is_lean = true;
      room = estimator_.room_needed(plan);
    }
    least_size_ = std::min(least_size_, room);
    const Bytes staged = estimator_.staging_needed(plan.staged);
    plan.estimate = estimator_.estimate(plan);
    const double cost = plan.estimate.cost();
    // With a core for each tile, it is the plan of the variant that spares none.
    const bool is_new = is_new_size && (!plan.spares_cores || estimator_.has_rounds(plan));
    if (room <= budget_ && staged <= block_budget_ && is_new) keep(lane);
    // A tile that is too large has yet to pay for being cut.
    return cost * std::sqrt(std::max({1.0, room.real() / (budget_.real() + 1),
                                      staged.real() / (block_budget_.real() + 1)}));
  }

  void keep(Lane& lane) {
    const double cost = lane.plan.estimate.cost();
    if (estimator_.spills_sums()) {
      constexpr std::size_t most_deepened = 16;
      spilling_.emplace(cost, lane.plan);
      if (spilling_.size() > most_deepened) spilling_.erase(std::prev(spilling_.end()));
    }
    if (lane.best.size() == most_kept_) {
      if (cost >= lane.best.rbegin()->first) return;
      lane.best.erase(std::prev(lane.best.end()));
    }
    has_gained_ = has_gained_ || lane.best.empty() || cost < lane.best.begin()->first;
    lane.plan.tile.unit = units_of(lane.plan.tile.size);
    lane.best.emplace(cost, lane.plan);
  }

  const TilingJob& job_;
  const EngineModel& model_;
  TileEstimator estimator_;
  std::vector<Shape> orders_;
  std::size_t beam_width_;
  unsigned patience_;
  std::size_t most_kept_;
  Bytes budget_, block_budget_;
  std::optional<std::uint64_t> whole_cycles_;
  std::vector<std::vector<TileSide>> sides_;
  std::vector<Lane> lanes_;
  std::set<Shape> rated_;
  std::multimap<double, PlanOutline> spilling_;  // These are the best whose sums wait in L1.
  Bytes least_size_ = Bytes::max();
  bool has_gained_ = false;
};

}  // namespace

TileSearchResult search_tiles(const TilingJob& job, const Worker& worker,
                              const std::vector<PlanOutline>& variants, Effort effort) {
  TileSearchResult found;
  const EngineModel& model = worker.model();
  for (const bool is_strict : {true, false}) {
    if (is_strict && !model.counts_whole_operations() && !model.granules().are_firm) continue;
    for (std::uint64_t sets = job.choices.buffers; found.plans.empty() && sets > 0; --sets)
      found = Search(job, worker, variants, effort, sets, is_strict).run();
  }
  return found;
}

}  // namespace millrace
