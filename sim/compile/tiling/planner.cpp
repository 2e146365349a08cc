#include "sim/compile/tiling/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/compile/memory/no_room.hpp"
#include "sim/compile/tiling/block_plan.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

// How many workers to cut tiles for: those as roomy as `lead`, or only those with its engine too.
std::set<std::size_t, std::greater<>> core_counts(const Worker& lead,
                                                  const std::vector<Worker>& workers) {
  std::size_t roomy = 0;
  std::size_t alike = 0;
  for (const Worker& worker : workers) {
    if (worker.room.size < lead.room.size) continue;
    ++roomy;
    if (&worker.model() == &lead.model()) ++alike;
  }
  return {roomy, alike};
}

// All that a plan has besides its tile. Fewer cores may meet less in DRAM, which only a trial
// shows.
std::vector<PlanOutline> variants_of(const TilingJob& job, const PlanOutline& common,
                                     const Worker& lead, Effort effort) {
  std::vector<PlanOutline> variants;
  const auto add = [&](std::size_t cores, bool spares_cores) {
    for (const Staged& staged : staging_options(job)) {
      PlanOutline& variant = variants.emplace_back(common);
      std::tie(variant.cores, variant.spares_cores, variant.staged) =
          std::tie(cores, spares_cores, staged);
    }
  };
  for (const std::size_t cores : core_counts(lead, job.partition.workers)) add(cores, false);
  const bool are_alike = kinds_among(job.partition.workers).size() == 1;
  if (job.partition.boxes.size() == 1 && are_alike && overflows_cache(job)) {
    PlanOutline& variant = variants.emplace_back(common);
    variant.cores = variants[0].cores;
    variant.in_waves = true;
  }
  if (effort == Effort::for_trials && job.partition.boxes.size() == 1) {
    for (std::size_t cores = std::bit_floor(variants[0].cores - 1); cores > 0; cores /= 2)
      add(cores, true);
  }
  return variants;
}

// Gives the plan its blocks, and corrects its estimate. Returns false if it needs some and none
// fits.
bool add_blocks(const TilingJob& job, TileEstimator& estimator, PlanOutline& plan) {
  if (plan.staged.operands.none() && !plan.in_waves) return true;
  const std::vector<Blocks> options =
      plan.in_waves ? std::vector{plan_panels(job, plan)} : plan_blocks(job, plan);
  estimator.consider(plan.tile.size);
  PlanOutline blocked = plan;
  for (const Blocks& blocks : options) {
    blocked.blocks = blocks;
    blocked.estimate = estimator.estimate(blocked);
    if (plan.blocks.size.empty() || blocked.estimate.ns < plan.estimate.ns) plan = blocked;
  }
  return !options.empty();
}

void add_to_key(const View& view, const Worker& worker, std::vector<std::uint64_t>& key) {
  key.push_back(view.axes().size());
  key.insert(key.end(), view.tensor().shape.begin(), view.tensor().shape.end());
  key.insert(key.end(),
             {static_cast<std::uint64_t>(view.dtype()), view.memory(), worker.holds(view),
              view.holds_weights(), view.layout()->is_transient, view.is_sharded()});
  for (const View::Axis& axis : view.axes())
    key.insert(key.end(),
               {axis.count, axis.step, axis.dropped, view.is_sharded() ? axis.begin : 0});
  if (!view.is_sharded()) return;
  for (const auto& starts : view.layout()->shards->form_of(view).cuts)
    key.insert(key.end(), starts.begin(), starts.end());
}

}  // namespace

PlanKey Planner::key() const {
  const Operation& op = nest_.op();
  const auto number = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const bool may_stage = std::ranges::any_of(
      op.inputs, [this](const View& view) { return view.memory() == context_.memories.dram(); });
  std::vector<std::uint64_t> key{number(op.kind),
                                 op.addend.has_value(),
                                 op.inputs.size(),
                                 may_stage ? block_budget(context_, nest_).count() : 0,
                                 static_cast<std::uint64_t>(choices_.order),
                                 static_cast<std::uint64_t>(choices_.staging),
                                 choices_.buffers,
                                 choices_.split_k,
                                 choices_.keep_sums,
                                 choices_.power_of_two_tiles,
                                 op.then.size()};
  key.insert(key.end(), choices_.tile.begin(), choices_.tile.end());
  for (const FusedStep& step : op.then)
    key.insert(key.end(), {number(step.function), step.inputs.size()});
  for (std::size_t operand = 0; operand < nest_.operand_count(); ++operand)
    add_to_key(nest_.operand(operand), workers_[0], key);
  key.push_back(workers_.size());
  for (const Worker& kind : kinds_among(workers_)) {
    key.insert(key.end(), {number(&kind.model()), kind.fused_engine.value_or(~0ULL), kind.own_steps,
                           kind.room.size.count()});
  }
  return {std::move(key), op.attributes};
}

Planner Planner::of_sum(const Partition& partition) const {
  Choices choices = choices_;
  choices.tile = {};
  std::vector<Worker> workers = find_workers(context_, *partition.sum, std::nullopt, choices);
  // The sums may lie in the rooms.
  for (Worker& worker : workers) {
    const auto same = std::ranges::find(partition.workers, worker.core, &Worker::core);
    if (same != partition.workers.end()) worker.room = same->room;
  }
  return {context_, *partition.sum, std::move(workers), std::move(choices)};
}

// It tries the tiles that suit each kind of worker, so one that is much weaker is left out.
std::vector<PlanOutline> Planner::search(const TilingJob& job, Division division, Effort effort,
                                         Bytes& least_size) const {
  std::vector<PlanOutline> plans;
  const std::vector<Worker> kinds = kinds_among(job.partition.workers);
  for (std::size_t lead = 0; lead < kinds.size(); ++lead) {
    const Effort own_effort = kinds.size() == 1 ? effort : Effort::quick;
    TileSearchResult found = search_tiles(
        job, kinds[lead], variants_of(job, {division, lead}, kinds[lead], own_effort), own_effort);
    least_size = std::min(least_size, found.least_size);
    TileEstimator estimator(job, kinds[lead]);
    for (PlanOutline& plan : found.plans) {
      if (!add_blocks(job, estimator, plan)) continue;
      if (kinds.size() == 1) {
        plans.push_back(std::move(plan));
      } else if (const std::optional<TilePlan> assigned = assign_tiles(job, plan)) {
        plans.push_back(assigned->outline);
      }
    }
  }
  if (job.partition.sum && !plans.empty()) {
    try {
      const Estimate of_adding = of_sum(job.partition).plan().outline.estimate;
      for (PlanOutline& plan : plans) {
        plan.estimate.ns += of_adding.ns;

        plan.estimate.tail_ns += of_adding.ns;
      }
    } catch (const NoRoom&) {
      if (choices_.split_k != 0) throw;
      return {};
    }
  }
  return plans;
}

std::vector<PlanOutline> Planner::candidates(Effort effort) const {
  std::vector<PlanOutline> plans;
  Bytes least_size = Bytes::max();
  const auto add = [&](const Choices& choices, Division division) {
    if (const std::optional<Partition> partition =
            divide(context_, nest_, workers_, choices, division)) {
      std::ranges::move(search({context_, *partition, choices}, division, effort, least_size),
                        std::back_inserter(plans));
    }
  };
  const std::vector<Division> divisions = divisions_for(context_, nest_, workers_, choices_);
  for (const Division division : divisions) add(choices_, division);
  // A block may be too large to stage, and cores of several kinds may not go into teams.
  if (plans.empty()) {
    Choices unstaged = choices_;
    unstaged.staging = Staging::off;
    add(unstaged, {});
  }
  if (plans.empty()) refuse(least_size);
  std::ranges::stable_sort(plans, {}, [](const PlanOutline& plan) { return plan.estimate.cost(); });
  return plans;
}

std::optional<TilePlan> Planner::fill_in(const PlanOutline& outline) const {
  const std::optional<Partition> partition =
      divide(context_, nest_, workers_, choices_, outline.division);
  return partition ? assign_tiles({context_, *partition, choices_}, outline) : std::nullopt;
}

PlanOutline Planner::best_by_estimate() const {
  // Beside so much simulation, a thorough search costs little.
  constexpr double much_work = 100'000;
  // Among many plans, some gain a little by the estimate's errors alone.
  constexpr double clear_gain = 0.97;
  PlanOutline quick = candidates(Effort::quick).front();
  if (quick.estimate.host_work <= much_work) return quick;
  PlanOutline thorough = candidates(Effort::thorough).front();
  return thorough.estimate.ns < clear_gain * quick.estimate.ns ? thorough : quick;
}

TilePlan Planner::plan() const {
  constexpr std::size_t most_kept = 4096;
  std::map<PlanKey, PlanOutline>& outlines = context_.outlines;
  PlanKey own = key();
  if (const auto known = outlines.find(own); known != outlines.end()) {
    if (std::optional<TilePlan> plan = fill_in(known->second)) return std::move(*plan);
  }
  if (outlines.size() >= most_kept)
    std::erase_if(outlines, [](const auto& entry) { return !entry.second.was_timed; });
  const PlanOutline best = best_by_estimate();
  outlines.insert_or_assign(std::move(own), best);
  return fill_in(best).value();
}

void Planner::refuse(Bytes least_size) const {
  const Worker roomiest = std::ranges::max(kinds_among(workers_), {},
                                           [](const Worker& each) { return each.room.size; });
  const Bytes room = roomiest.set_size(1);
  const bool is_given = std::ranges::max(choices_.tile) != 0;
  throw NoRoom(
      nest_.op().place(),
      fmt::format("'{}' does not fit: its smallest tile{} needs {} of L1, and core {} has {} free",
                  nest_.op().output.tensor().name,
                  is_given ? " with the sizes of compile.tile" : "", to_text(least_size),
                  roomiest.core, to_text(room)),
      roomiest.l1, std::max(least_size, room) - room);
}

}  // namespace millrace
