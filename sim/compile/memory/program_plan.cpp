#include "sim/compile/memory/program_plan.hpp"

#include <algorithm>

namespace millrace {
namespace {

// The home is DRAM, or without it the largest memory on the fabric, or else the first core's L1.
MemoryId home_of(const MemoryMap& memories) {
  if (memories.dram()) return *memories.dram();
  std::optional<MemoryId> largest;
  for (MemoryId id = 0; id < memories.size(); ++id) {
    if (memories[id].is_shared_sram() && (!largest || memories[id].size > memories[*largest].size))
      largest = id;
  }
  return largest.value_or(memories.l1_of(0));
}

MemoryId nearest_to_host(const Topology& topology, MemoryId home) {
  const std::vector<MemoryId>& reached = topology.reached_by_host();
  return reached.empty() || std::ranges::count(reached, home) != 0 ? home : reached[0];
}

}  // namespace

ProgramPlan::ProgramPlan(Program whole, const CompileContext& context)
    : program(std::move(whole)),
      uses(find_uses(program.ops)),
      shard_units(std::ranges::all_of(context.config.cores, &CoreParams::reaches_other_l1)
                      ? find_shard_units(program)
                      : ShardUnits{}),
      least_tiles(shard_units.empty() ? 0_B : room_for_least_tiles(program, context)),
      memories(context.memories),
      home(home_of(memories)),
      near_host(nearest_to_host(context.topology, home)),
      inner_home(context.config.compile.home == Home::l2 ? memories.l2() : std::nullopt) {}

bool ProgramPlan::is_transient(const Tensor& tensor) const {
  const auto use = uses.find(&tensor);
  return (is_intermediate(tensor) || tensor.is_short_lived) && use != uses.end() &&
         !use->second.is_read_first;
}

MemoryId ProgramPlan::last_resort(const Tensor& tensor, std::size_t first_core) const {
  if (!tensor.is_automatic()) return declared_memory(memories, tensor);
  const MemoryId memory = uses.at(&tensor).meets_host ? near_host : home;
  return memory == memories.l1_of(0) ? memories.l1_of(first_core) : memory;
}

}  // namespace millrace
