#include "sim/compile/tile_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "sim/input/quantity.hpp"

namespace millrace {
namespace {

// Sizes that cut the loop into 1, 2, 3, 4, 6, 8, 12... even pieces, largest first.
std::vector<std::uint64_t> tile_sizes(const LoopNest::Loop& loop) {
  std::vector<std::uint64_t> sizes{loop.extent};
  for (std::uint64_t pieces = 2; pieces < 2 * loop.extent;
       pieces += std::max<std::uint64_t>(1, std::bit_floor(pieces) / 2)) {
    std::uint64_t size = ceil_div(loop.extent, pieces);
    if (2 * size > loop.granule) size = round_up(size, loop.granule);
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
    for (const LoopNest::Loop& loop : nest.loops()) sizes_.push_back(tile_sizes(loop));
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

}  // namespace

TilePlan plan_tiles(const CompileContext& context, const LoopNest& nest,
                    std::vector<Worker>& workers) {
  while (true) {
    const Worker tightest =
        std::ranges::min(workers, {}, [](const Worker& each) { return each.room.size; });
    Bytes least_size;
    for (std::uint64_t sets = context.config.compile.buffers; sets > 0; --sets) {
      Search search(context, nest, tightest, workers.size(), sets);
      if (std::optional<TilePlan> plan = search.run()) return std::move(*plan);
      least_size = search.least_size();
    }
    std::erase_if(workers,
                  [&](const Worker& each) { return each.room.size == tightest.room.size; });
    if (workers.empty()) {
      const Bytes room = tightest.set_size(1);
      nest.op().fail(fmt::format(
          "its smallest tile needs {} of L1, and core {} has {} free: {} too little",
          to_text(least_size), tightest.core, to_text(room), to_text(least_size - room)));
    }
  }
}

}  // namespace millrace
