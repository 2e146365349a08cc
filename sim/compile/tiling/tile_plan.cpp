#include "sim/compile/tiling/tile_plan.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <queue>
#include <ranges>

namespace millrace {
namespace {

// The time of a step on a worker alone, or 0 if its engine needs other buffers than the lead's.
double step_ns_of(const TilingJob& job, const Worker& worker, const PlanOutline& outline,
                  const BufferLayout& layout, Bytes room_of_lead) {
  TileEstimator estimator(job, worker);
  estimator.consider(outline.tile.size);
  if (estimator.room_needed(outline) > room_of_lead ||
      (layout.keeps_sums && !estimator.layout(outline).keeps_sums))
    return 0;
  PlanOutline alone = outline;
  alone.cores = 1;
  const Estimate estimate = estimator.estimate(alone);
  return estimate.ns / estimate.steps;
}

// Drops the shares that would get no tile, and notes when the slowest of the others would end.
void keep_busy_shares(const TilingJob& job, TilePlan& plan) {
  const Shape trips = job.nest().trips(plan.outline.tile.size);
  const std::uint64_t depth = job.nest().has_reduction() ? trips.back() : 1;
  std::vector<double> step_ns;
  for (const TilePlan::Share& share : plan.shares) step_ns.push_back(share.step_ns);
  const std::vector<std::uint64_t> tiles =
      share_out(elements_of(trips) / depth, step_ns, std::vector<std::uint64_t>(step_ns.size()));

  std::vector<TilePlan::Share> busy;
  double slowest_ns = 0;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (tiles[i] > 0) busy.push_back(plan.shares[i]);
    slowest_ns = std::max(slowest_ns, step_ns[i] * real(tiles[i] * depth));
  }
  plan.shares = std::move(busy);
  if (std::ranges::min(step_ns) == std::ranges::max(step_ns)) return;

  // The memories that they share may be slower than any of them.
  TileEstimator fastest(
      job, std::ranges::min_element(plan.shares, {}, &TilePlan::Share::step_ns)->worker);
  fastest.consider(plan.outline.tile.size);
  PlanOutline on_all = plan.outline;
  on_all.cores = plan.shares.size();
  plan.outline.estimate = fastest.estimate(on_all);
  plan.outline.estimate.ns = std::max(plan.outline.estimate.ns, slowest_ns);
}

}  // namespace

std::vector<Worker> kinds_among(const std::vector<Worker>& workers) {
  std::vector<const Worker*> by_core;
  for (const Worker& worker : workers) by_core.push_back(&worker);
  std::ranges::sort(by_core, {}, &Worker::core);
  std::vector<Worker> kinds;
  for (const Worker* worker : by_core) {
    const auto kind = std::ranges::find_if(kinds, [worker](const Worker& other) {
      return &other.model() == &worker->model() &&
             std::bit_ceil(other.room.size.count()) == std::bit_ceil(worker->room.size.count());
    });
    if (kind == kinds.end()) {
      kinds.push_back(*worker);
    } else if (worker->room.size < kind->room.size) {
      *kind = *worker;
    }
  }
  return kinds;
}

std::optional<TilePlan> assign_tiles(const TilingJob& job, const PlanOutline& outline) {
  const std::vector<Worker> kinds = kinds_among(job.partition.workers);
  if (outline.lead >= kinds.size()) return std::nullopt;
  TileEstimator of_lead(job, kinds[outline.lead]);
  of_lead.consider(outline.tile.size);
  TilePlan plan{outline, job.partition, of_lead.layout(outline)};
  const BufferLayout& layout = plan.layout;

  std::map<const EngineModel*, double> step_ns;
  for (const Worker& worker : job.partition.workers) {
    if (outline.spares_cores && plan.shares.size() == outline.cores) break;
    if (layout.set > worker.set_size(outline.tile.buffer_sets, layout.singles) ||
        layout.singles > worker.room.size)
      continue;
    const auto [known, is_new] = step_ns.try_emplace(&worker.model());
    if (is_new)
      known->second = step_ns_of(job, worker, outline, layout, of_lead.room_needed(outline));
    if (known->second > 0) plan.shares.push_back({worker, known->second});
  }
  const std::size_t teams = job.partition.boxes.size();
  const bool needs_all = teams > 1 && !outline.spares_cores;
  if (plan.shares.size() < (needs_all ? job.partition.workers.size() : teams)) return std::nullopt;
  if (teams == 1) {
    keep_busy_shares(job, plan);
  } else {
    // Teams have equal boxes, so the weakest worker decides.
    const double slowest_ns = std::ranges::max(step_ns | std::views::values);
    Estimate& estimate = plan.outline.estimate;
    if (step_ns.size() > 1) estimate.ns = std::max(estimate.ns, slowest_ns * estimate.steps);
  }
  return plan;
}

// What is left over goes to whoever would end first.
std::vector<std::uint64_t> share_out(std::uint64_t tiles, const std::vector<double>& step_ns,
                                     const std::vector<std::uint64_t>& loads) {
  // These are relative to the first, so that equal speeds give exactly equal parts.
  double total_speed = 0;
  for (const double ns : step_ns) total_speed += step_ns[0] / ns;
  std::vector<std::uint64_t> counts;
  std::uint64_t left = tiles;

  using Bid = std::pair<double, std::size_t>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  for (std::size_t i = 0; i < step_ns.size(); ++i) {
    counts.push_back(std::min(
        static_cast<std::uint64_t>(real(tiles) * (step_ns[0] / step_ns[i]) / total_speed), left));
    left -= counts[i];
    bids.emplace(real(loads[i] + counts[i] + 1) * step_ns[i], i);
  }
  for (; left > 0; --left) {
    const auto [end, i] = bids.top();
    bids.pop();
    ++counts[i];
    bids.emplace(end + step_ns[i], i);
  }
  return counts;
}

}  // namespace millrace
