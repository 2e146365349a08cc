#include "sim/study/run.hpp"

#include "models/kit/base/immortal.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/runtime/address_trace/trace_run.hpp"
#include "sim/runtime/packet_run.hpp"
#include "sim/runtime/simulation.hpp"
#include "sim/runtime/trial_timer.hpp"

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

}  // namespace

Result run(const Config& config, Workload& workload, const RunOptions& options) {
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
