#include "sim/compile/tile_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <queue>
#include <set>

#include "sim/input/quantity.hpp"

namespace millrace {
namespace {

// Sizes that cut the loop into 1, 2, 3, 4, 6, 8, 12... even pieces, largest first.
std::vector<std::uint64_t> tile_sizes(const LoopNest::Loop& loop, const EngineModel& engine) {
  const std::uint64_t granule = loop.granule != nullptr ? engine.granules().*loop.granule : 1;
  std::vector<std::uint64_t> sizes{loop.extent};
  for (std::uint64_t pieces = 2; pieces < 2 * loop.extent;
       pieces += std::max<std::uint64_t>(1, std::bit_floor(pieces) / 2)) {
    std::uint64_t size = ceil_div(loop.extent, pieces);
    if (2 * size > granule) size = round_up(size, granule);
    size = round_up(size, loop.alignment);
    if (size < sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

// A beam search that starts from the whole operation and shrinks one loop a step.
class Search {
 public:
  Search(const CompileContext& context, const LoopNest& nest, const Worker& worker,
         std::size_t cores, std::uint64_t buffer_sets)
      : nest_(nest),
        estimator_(context, nest, worker),
        cores_(cores),
        buffer_sets_(buffer_sets),
        budget_(worker.set_size(buffer_sets)) {
    for (const LoopNest::Loop& loop : nest.loops())
      sizes_.push_back(tile_sizes(loop, worker.model()));
  }

  std::optional<TilePlan> run() {
    std::vector<Candidate> beam{rate(nest_.extents())};
    for (unsigned vain_steps = 0; !beam.empty() && vain_steps < patience;) {
      const double before = best_ns_;
      beam = shrink(beam);
      vain_steps = best_ && best_ns_ == before ? vain_steps + 1 : 0;
    }
    return best_;
  }

  Bytes least_size() const { return least_size_; }

 private:
  static constexpr std::size_t beam_width = 16;
  static constexpr unsigned patience = 4;

  struct Candidate {
    Shape size;
    double score;
  };

  std::vector<Candidate> shrink(const std::vector<Candidate>& beam) {
    std::set<Shape> smaller;
    for (const Candidate& candidate : beam) {
      for (std::size_t loop = 0; loop < sizes_.size(); ++loop) {
        const auto next =
            std::ranges::upper_bound(sizes_[loop], candidate.size[loop], std::greater{});
        if (next == sizes_[loop].end()) continue;
        Shape size = candidate.size;
        size[loop] = *next;
        if (nest_.allows(size)) smaller.insert(size);
      }
    }
    std::vector<Candidate> rated;
    rated.reserve(smaller.size());
    for (const Shape& size : smaller) rated.push_back(rate(size));
    std::ranges::stable_sort(rated, {}, &Candidate::score);
    rated.resize(std::min(rated.size(), beam_width));
    return rated;
  }

  Candidate rate(const Shape& size) {
    estimator_.consider(size);
    const BufferLayout& layout = estimator_.layout();
    least_size_ = std::min(least_size_, layout.size);
    double least_ns = std::numeric_limits<double>::infinity();
    for (const Shape& order : nest_.orders()) {
      const double ns = estimator_.total_ns(order, cores_, buffer_sets_);
      least_ns = std::min(least_ns, ns);
      if (layout.size <= budget_ && ns < best_ns_) {
        best_ns_ = ns;
        best_ = {size, order, buffer_sets_, layout};
      }
    }
    // A tile that is too large has yet to pay for being cut.
    return {size, least_ns * std::max(1.0, std::sqrt(layout.size.real() / (budget_.real() + 1)))};
  }

  const LoopNest& nest_;
  TileEstimator estimator_;
  std::size_t cores_;
  std::uint64_t buffer_sets_;
  Bytes budget_;
  std::vector<std::vector<std::uint64_t>> sizes_;
  std::optional<TilePlan> best_;
  double best_ns_ = std::numeric_limits<double>::infinity();
  Bytes least_size_ = Bytes::max();
};

// In proportion to speed; what is left over goes to whoever would end first.
std::vector<std::uint64_t> share_out(std::uint64_t tiles, const std::vector<double>& tile_ns) {
  double total_speed = 0;
  for (const double ns : tile_ns) total_speed += 1 / ns;
  std::vector<std::uint64_t> shares;
  std::uint64_t left = tiles;
  using Bid = std::pair<double, std::size_t>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  for (const double ns : tile_ns) {
    const auto share = static_cast<std::uint64_t>(static_cast<double>(tiles) / ns / total_speed);
    shares.push_back(std::min(share, left));
    left -= shares.back();
    bids.emplace(static_cast<double>(shares.back() + 1) * ns, shares.size() - 1);
  }
  for (; left > 0; --left) {
    const auto [end, worker] = bids.top();
    bids.pop();
    ++shares[worker];
    bids.emplace(end + tile_ns[worker], worker);
  }
  return shares;
}

// Among the workers that have room for its tiles. Returns about when the last of them would end.
double assign(const CompileContext& context, const LoopNest& nest,
              const std::vector<Worker>& workers, TilePlan& plan) {
  std::vector<double> alone_ns;
  for (const Worker& worker : workers) {
    TileEstimator estimator(context, nest, worker);
    estimator.consider(plan.size);
    if (std::max(plan.layout.size, estimator.layout().size) > worker.set_size(plan.buffer_sets))
      continue;
    alone_ns.push_back(estimator.total_ns(plan.order, 1, plan.buffer_sets));
    plan.shares.push_back({worker, 0, alone_ns.back()});
  }
  Shape trips = nest.trips(plan.size);
  trips.resize(nest.output_loops());
  const std::vector<std::uint64_t> tiles = share_out(elements_of(trips), alone_ns);
  double end_ns = 0;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    plan.shares[i].tiles = tiles[i];
    end_ns = std::max(end_ns, alone_ns[i] * static_cast<double>(tiles[i]) /
                                  static_cast<double>(elements_of(trips)));
  }
  std::erase_if(plan.shares, [](const TilePlan::Share& share) { return share.tiles == 0; });

  // The memories that they share may be slower than any of them.
  TileEstimator fastest(
      context, nest, std::ranges::min_element(plan.shares, {}, &TilePlan::Share::alone_ns)->worker);
  fastest.consider(plan.size);
  return std::max(end_ns, fastest.total_ns(plan.order, plan.shares.size(), plan.buffer_sets));
}

// The tightest of each set of workers with the same engine and about the same room.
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
std::set<std::size_t> team_sizes(const Worker& lead, const std::vector<Worker>& workers) {
  std::size_t roomy = 0;
  std::size_t alike = 0;
  for (const Worker& worker : workers) {
    if (worker.room.size < lead.room.size) continue;
    ++roomy;
    if (&worker.model() == &lead.model()) ++alike;
  }
  return {roomy, alike};
}

}  // namespace

TilePlan plan_tiles(const CompileContext& context, const LoopNest& nest,
                    const std::vector<Worker>& workers) {
  std::optional<TilePlan> best;
  double best_ns = std::numeric_limits<double>::infinity();
  Bytes least_size;
  for (const Worker& lead : kinds_among(workers)) {
    for (const std::size_t team : team_sizes(lead, workers)) {
      std::optional<TilePlan> plan;
      for (std::uint64_t sets = context.config.compile.buffers; !plan && sets > 0; --sets) {
        Search search(context, nest, lead, team, sets);
        plan = search.run();
        least_size = search.least_size();
      }
      const double ns = plan ? assign(context, nest, workers, *plan) : best_ns;
      if (ns < best_ns) {
        best_ns = ns;
        best = std::move(plan);
      }
    }
  }
  if (best) return std::move(*best);
  const Worker roomiest =
      std::ranges::max(kinds_among(workers), {}, [](const Worker& each) { return each.room.size; });
  const Bytes room = roomiest.set_size(1);
  nest.op().fail(
      fmt::format("its smallest tile needs {} of L1, and core {} has {} free: {} too little",
                  to_text(least_size), roomiest.core, to_text(room),
                  to_text(std::max(least_size, room) - room)));
}

}  // namespace millrace
