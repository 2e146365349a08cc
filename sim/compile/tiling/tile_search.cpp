#include "sim/compile/tiling/tile_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

namespace millrace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// Lists the sizes that cut the loop into 1, 2, 3, 4, 6, 8, 12... even pieces, largest first.
std::vector<std::uint64_t> tile_sizes(const LoopNest::Loop& loop, const NamedEngine& engine,
                                      const Choices& choices, bool is_firm) {
  if (const std::uint64_t given = choices.tile[static_cast<std::size_t>(loop.name)]; given != 0) {
    return {std::min(round_up(given, loop.alignment), loop.extent)};
  }
  if (loop.name == LoopName::k && !engine.rules.split_depth) return {loop.extent};
  const std::uint64_t granule =
      loop.granule != nullptr ? engine.model->granules().*loop.granule : 1;
  std::vector<std::uint64_t> sizes{loop.extent};
  for (std::uint64_t pieces = 2; pieces < 2 * loop.extent;
       pieces += std::max<std::uint64_t>(1, std::bit_floor(pieces) / 2)) {
    std::uint64_t size = ceil_div(loop.extent, pieces);
    if (is_firm || 2 * size > granule) size = round_up(size, granule);
    size = round_up(size, loop.alignment);
    if (size < sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

// The engine's cycles for all tiles of this size.
std::uint64_t total_cycles(const LoopNest& nest, const EngineModel& model, const Shape& size) {
  const Shape extents = nest.extents();
  Action part = nest.op().action();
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
    nest.cut_largest(piece, part);
    Work work = part.work();
    if (auto* const product = std::get_if<MatrixWork>(&work)) product->is_later_tile = true;
    total += count * model.cost(work).cycles.count();
  }
  return total;
}

// The budget is rounded down, and is no more than the operands could use, so that searches are more
// often alike.
Bytes block_budget_of(const TilingJob& job) {
  if (job.staged.operands.none()) return {};
  const std::uint64_t room = job.block_budget().count();
  const std::uint64_t step = ceil_div(std::bit_floor(room) + 1, 8);
  return std::min(Bytes{room / step * step},
                  (job.nest.operand(0).bytes() + job.nest.operand(1).bytes()) * 4 + 64_KiB);
}

// A beam search that starts from the whole operation and shrinks one loop a step.
class Search {
 public:
  Search(const TilingJob& job, const Worker& worker, std::size_t cores, std::uint64_t buffer_sets,
         bool is_strict)
      : nest_(job.nest),
        has_given_groups_(job.choices.tile[static_cast<std::size_t>(LoopName::groups)] != 0),
        model_(worker.model()),
        estimator_(job, worker),
        orders_(allowed_orders(job)),
        cores_(cores),
        buffer_sets_(buffer_sets),
        budget_(worker.set_size(1)),
        block_budget_(block_budget_of(job)) {
    for (const LoopNest::Loop& loop : nest_.loops()) {
      sizes_.push_back(tile_sizes(loop, worker.params->engines[worker.engine], job.choices,
                                  is_strict && model_.granules().are_firm));
    }
    if (is_strict && model_.counts_whole_operations())
      whole_cycles_ = total_cycles(nest_, model_, nest_.extents());
  }

  TileSearchResult run() {
    std::vector<Candidate> beam{rate(largest())};
    for (unsigned vain_steps = 0; !beam.empty() && vain_steps < patience;) {
      const double before = best_ns_;
      beam = shrink(beam);
      vain_steps = found_.shape && best_ns_ == before ? vain_steps + 1 : 0;
    }
    return found_;
  }

 private:
  static constexpr std::size_t beam_width = 16;
  static constexpr unsigned patience = 4;

  struct Candidate {
    Shape size;
    double score;
  };

  Shape largest() {
    Shape size;
    for (const auto& sizes : sizes_) size.push_back(sizes.front());
    // A tile with a part of a group's channels has no other group, whatever the engine prefers.
    for (std::size_t loop = 0; loop < size.size() && !nest_.allows(size); ++loop) {
      const LoopNest::Loop& cut = nest_.loops()[loop];
      if (cut.name == LoopName::groups && !has_given_groups_)
        size[loop] = std::min(cut.alignment, cut.extent);
    }
    if (!nest_.allows(size)) {
      nest_.op().fail(
          "a tile of several groups has all their channels; leave tile.groups, or tile.n and "
          "tile.k, at 0");
    }
    return size;
  }

  std::vector<Candidate> shrink(const std::vector<Candidate>& beam) {
    std::set<Shape> smaller;
    for (const Candidate& candidate : beam) {
      for (std::size_t loop = 0; loop < sizes_.size(); ++loop) {
        Shape size = candidate.size;
        for (const std::uint64_t next : sizes_[loop]) {
          size[loop] = next;
          if (next >= candidate.size[loop] || !nest_.allows(size) || !adds_up(size)) continue;
          smaller.insert(size);
          break;
        }
      }
    }
    std::vector<Candidate> rated;
    rated.reserve(smaller.size());
    for (const Shape& size : smaller) rated.push_back(rate(size));
    std::ranges::stable_sort(rated, {}, &Candidate::score);
    rated.resize(std::min(rated.size(), beam_width));
    return rated;
  }

  bool adds_up(const Shape& size) const {
    return !whole_cycles_ || total_cycles(nest_, model_, size) == *whole_cycles_;
  }

  Candidate rate(const Shape& size) {
    estimator_.consider(size, cores_);
    const Bytes staged = estimator_.staging_needed();
    Candidate candidate{size, never};
    for (const Shape& order : orders_) {
      TileShape shape{size, order, buffer_sets_};
      Bytes room = estimator_.room_needed(shape);
      if (room > budget_) {
        shape.is_lean = true;
        room = estimator_.room_needed(shape);
      }
      const double ns = estimator_.total_ns(shape);
      found_.least_size = std::min(found_.least_size, room);
      if (room <= budget_ && staged <= block_budget_ && ns < best_ns_) {
        best_ns_ = ns;
        found_.shape = shape;
      }
      // A tile that is too large has yet to pay for being cut.
      const double excess = std::sqrt(std::max(
          {1.0, room.real() / (budget_.real() + 1), staged.real() / (block_budget_.real() + 1)}));
      candidate.score = std::min(candidate.score, ns * excess);
    }
    return candidate;
  }

  const LoopNest& nest_;
  bool has_given_groups_;
  const EngineModel& model_;
  TileEstimator estimator_;
  std::vector<Shape> orders_;
  std::size_t cores_;
  std::uint64_t buffer_sets_;
  Bytes budget_, block_budget_;
  std::optional<std::uint64_t> whole_cycles_;
  std::vector<std::vector<std::uint64_t>> sizes_;
  TileSearchResult found_{.least_size = Bytes::max()};
  double best_ns_ = never;
};

TileSearchKey key_of(const TilingJob& job, const Worker& worker, std::size_t cores) {
  const Operation& op = job.nest.op();
  const Choices& choices = job.choices;
  const auto number = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  std::vector<std::uint64_t> key{number(&worker.model()),
                                 worker.fused_engine.value_or(~0ULL),
                                 worker.own_steps,
                                 worker.room.size.count(),
                                 cores,
                                 job.staged.operands.to_ulong(),
                                 block_budget_of(job).count(),
                                 number(op.kind),
                                 op.addend.has_value(),
                                 op.inputs.size(),
                                 static_cast<std::uint64_t>(choices.order),
                                 choices.buffers,
                                 choices.keep_sums};
  const auto add = [&key](const auto& list) {
    key.push_back(list.size());
    key.insert(key.end(), list.begin(), list.end());
  };
  add(choices.tile);
  for (const FusedStep& step : op.then)
    key.insert(key.end(), {number(step.function), step.inputs.size()});
  for (std::size_t operand = 0; operand < job.nest.operand_count(); ++operand) {
    const View& view = job.nest.operand(operand);
    add(view.tensor().shape);
    key.insert(key.end(),
               {static_cast<std::uint64_t>(view.dtype()), view.memory(), worker.holds(view)});
    for (const View::Axis& axis : view.axes())
      key.insert(key.end(), {axis.count, axis.step, axis.dropped});
  }
  return {std::move(key), op.attributes};
}

TileSearchResult search_anew(const TilingJob& job, const Worker& worker, std::size_t cores) {
  TileSearchResult found;
  const EngineModel& model = worker.model();
  for (const bool is_strict : {true, false}) {
    if (is_strict && !model.counts_whole_operations() && !model.granules().are_firm) continue;
    for (std::uint64_t sets = job.choices.buffers; !found.shape && sets > 0; --sets) {
      found = Search(job, worker, cores, sets, is_strict).run();
    }
  }
  return found;
}

}  // namespace

std::vector<Shape> allowed_orders(const TilingJob& job) {
  const std::vector<Shape>& orders = job.nest.orders();
  if (job.choices.order == LoopOrder::automatic) return orders;
  return {job.choices.order == LoopOrder::m_outer ? orders.front() : orders.back()};
}

TileSearchResult search_tiles(const TilingJob& job, const Worker& worker, std::size_t cores) {
  constexpr std::size_t most_kept = 4096;
  auto& searches = job.context.searches;
  TileSearchKey key = key_of(job, worker, cores);
  if (const auto known = searches.find(key); known != searches.end()) return known->second;
  if (searches.size() == most_kept) searches.clear();
  return searches.emplace(std::move(key), search_anew(job, worker, cores)).first->second;
}

}  // namespace millrace
