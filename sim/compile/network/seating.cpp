#include "sim/compile/network/seating.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

namespace millrace {
namespace {

bool takes_most_cores(const CompileContext& context, const TilePlan& plan) {
  return 2 * plan.shares.size() > context.cores;
}

// So many consecutive shares walk the inner loop together, or none do.
std::size_t shares_abreast(const TilePlan& plan) {
  const PlanOutline& outline = plan.outline;
  const Shape trips =
      trips_of(outline.blocks.size.empty() ? plan.partition.largest : outline.blocks.size,
               outline.tile.size);
  std::uint64_t tiles = 1;
  std::uint64_t inner = 1;
  for (const std::size_t loop : outline.tile.order) {
    tiles *= trips[loop];
    if (trips[loop] > 1) inner = trips[loop];
  }
  if (outline.in_waves) return inner;
  const std::uint64_t run = tiles / plan.shares.size();
  return run * plan.shares.size() == tiles && inner % run == 0 ? inner / run : 0;
}

// Takes `abreast` workers from one line of the grid after another, until it has `count`.
std::vector<const Worker*> fill_lines(const CompileContext& context,
                                      const std::vector<const Worker*>& workers,
                                      std::size_t dimension, std::size_t abreast,
                                      std::size_t count) {
  std::map<int, std::vector<const Worker*>> lines;
  for (const Worker* worker : workers) {
    const noc::NodeId node = context.config.nodes.cores[worker->core];
    lines[context.topology.grid()->coordinate(node, 1 - dimension)].push_back(worker);
  }
  std::vector<const Worker*> seats;
  for (const std::vector<const Worker*>& line : lines | std::views::values) {
    if (line.size() < abreast || seats.size() >= count) continue;
    std::copy_n(line.begin(), abreast, std::back_inserter(seats));
  }
  return seats;
}

}  // namespace

std::vector<std::size_t> cores_in_turn(const CompileContext& context, const Operation& op) {
  std::vector<std::size_t> cores(context.cores);
  std::iota(cores.begin(), cores.end(), context.first_core);
  bool reads_last_result = false;
  if (context.topology.grid()) {
    std::vector<double> costs(context.config.cores.size());
    for_each_view(op, [&](const View& view, bool writes) {
      context.distances->add_cost_of(view, costs);
      reads_last_result |= !writes && view.layout()->address == context.chain.result;
    });
    std::ranges::stable_sort(cores, {}, [&](std::size_t core) { return costs[core]; });
  }
  if (context.next_core == context.first_core) return cores;
  // An operation cannot overlap the one whose result it reads, so it may have the same cores.
  const std::size_t last =
      context.first_core + (context.next_core - 1 - context.first_core) % context.cores;
  const auto place = std::ranges::find(cores, last);
  std::ranges::rotate(
      cores, reads_last_result ? std::min(place, std::ranges::find(cores, context.chain.first_core))
                               : place + 1);
  return cores;
}

void seat_for_multicast(const CompileContext& context, TilePlan& plan) {
  if (!context.topology.grid() || !context.config.fabric.multicast ||
      plan.partition.boxes.size() > 1)
    return;
  const auto node_of = [&](const Worker& worker) {
    return context.config.nodes.cores[worker.core];
  };
  std::ranges::stable_sort(plan.shares, {},
                           [&](const TilePlan::Share& share) { return node_of(share.worker); });
  // A small plan keeps the cores whose turn it is, since others may run beside it.
  const std::size_t abreast = takes_most_cores(context, plan) ? shares_abreast(plan) : 0;
  const Worker tightest = std::ranges::min(plan.shares, {}, [](const TilePlan::Share& share) {
                            return share.worker.room.size;
                          }).worker;
  const auto is_alike = [&](const Worker& worker) {
    return &worker.model() == &tightest.model() && worker.room.size >= tightest.room.size;
  };
  if (abreast < 2 || !std::ranges::all_of(plan.shares, is_alike, &TilePlan::Share::worker)) return;

  std::vector<const Worker*> workers;
  for (const Worker& worker : plan.partition.workers) {
    if (is_alike(worker)) workers.push_back(&worker);
  }
  std::ranges::stable_sort(workers, {}, [&](const Worker* worker) { return node_of(*worker); });
  for (const std::size_t dimension : {0, 1}) {
    const auto seats = fill_lines(context, workers, dimension, abreast, plan.shares.size());
    if (seats.size() < plan.shares.size()) continue;
    for (std::size_t i = 0; i < plan.shares.size(); ++i) plan.shares[i].worker = *seats[i];
    return;
  }
}

void end_turn(CompileContext& context, const TilePlan& plan) {
  const bool starts_anew = context.topology.grid() && takes_most_cores(context, plan);
  context.next_core = starts_anew ? context.first_core : plan.shares.back().worker.core + 1;
  context.chain = {plan.partition.nest.op().output.layout()->address, plan.shares[0].worker.core};
}

}  // namespace millrace
