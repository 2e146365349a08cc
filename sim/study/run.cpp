#include "sim/study/run.hpp"

#include <deque>
#include "models/kit/base/immortal.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/compile/passes/pass.hpp"
#include "sim/io/errors.hpp"
#include "sim/runtime/address_trace/trace_run.hpp"
#include "sim/runtime/chips/chip_set.hpp"
#include "sim/runtime/packet_run.hpp"
#include "sim/runtime/simulation.hpp"
#include "sim/runtime/trial_timer.hpp"
#include "sim/study/tenants.hpp"

namespace millrace {
namespace {

std::vector<MemoryFootprint> footprints_of(const Placement& placement, const MemoryMap& memories) {
  std::vector<MemoryFootprint> all;
  for (MemoryId id = 0; id < memories.size(); ++id) {
    const Footprint& footprint = placement.footprint(id);
    if (footprint.total() == Bytes{}) continue;
    const std::string name = memories[id].kind == MemoryKind::l1 ? "l1" : memories[id].name;
    if (all.empty() || all.back().memory != name) all.push_back({name});
    const Bytes weights = footprint.by_role()[static_cast<std::size_t>(Role::weights)];
    const Bytes state = footprint.by_role()[static_cast<std::size_t>(Role::state)];
    all.back().weights += weights;
    all.back().state += state;
    all.back().activations += footprint.total() - weights - state;
  }
  return all;
}

// All plans are timed before any chip is built, since a trial needs a process without one.
Result run_on_chips(const Config& config, Workload& first, const RunOptions& options) {
  // A workload that is no file, such as a benchmark's, runs whole on each chip.
  if (!first.open_for) first.parallelism = {.chips = config.chips, .replicas = config.chips};
  const ChipChoice choice(config, first.parallelism,
                          first.open_for && (options.verify || config.simulation.exact));
  const Topology topology(config);
  std::vector<std::unique_ptr<Workload>> others;
  std::deque<Compiler> compilers;
  std::vector<TaskSource*> sources;
  for (std::size_t i = 0; i < choice.simulated(); ++i) {
    Workload& part =
        i == 0 ? first : *others.emplace_back(first.open_for({choice.chip_at(i), config.chips}));
    Compiler& compiler = compilers.emplace_back(config, topology, part);
    compiler.time_plans(trial_timer(config, topology));
    sources.push_back(&compiler);
  }
  using enum ChipSet::Checks;
  const bool is_lowered = stages_done(first) >= stage_named("collectives");
  auto& chips = make_immortal<ChipSet>(config, topology, first.parallelism, choice, sources,
                                       !options.verify ? none
                                       : is_lowered    ? bytes
                                                       : collectives);
  chips.record_commands(options.recorder);
  Result result = run_to_end(chips, options);
  if (result.workload.model)
    result.footprints = footprints_of(compilers.front().placement(), topology.memories());
  return result;
}

}  // namespace

Result run(const Config& config, Workload& workload, const RunOptions& options) {
  if (auto* const tenants = dynamic_cast<TenantSet*>(&workload))
    return run_tenants(config, *tenants, options);
  const bool is_for_one_block = dynamic_cast<AddressTrace*>(&workload) != nullptr ||
                                dynamic_cast<PacketTrace*>(&workload) != nullptr;
  if (config.chips > 1 && is_for_one_block) {
    throw InputError(workload.info().name,
                     "addresses or packets on several chips are not modelled; set 'chips' to 1");
  }
  if (workload.open_for && workload.parallelism.chips != config.chips)
    return run(config, *workload.open_for({0, config.chips}), options);
  if (config.chips > 1) return run_on_chips(config, workload, options);
  if (auto* const trace = dynamic_cast<AddressTrace*>(&workload))
    return run_address_trace(config, *trace, options);
  if (auto* const packets = dynamic_cast<PacketTrace*>(&workload))
    return run_packets(config, *packets, options);
  const Topology topology(config);
  Compiler compiler(config, topology, workload);
  compiler.time_plans(trial_timer(config, topology));
  // No second machine can be built in this process, and taking a large one down is slow.
  auto& simulation = make_immortal<Simulation>(config, topology, compiler, options.verify);
  simulation.record_commands(options.recorder);
  Result result = run_to_end(simulation, options);
  if (result.workload.model)
    result.footprints = footprints_of(compiler.placement(), topology.memories());
  return result;
}

}  // namespace millrace
