#include "sim/machine/config.hpp"

#include <algorithm>

#include "sim/io/quantity.hpp"

namespace millrace {

Parameters SharedMemoryParams::parameters() {
  Parameters list = sram.parameters();
  list.push_back({"ports", param::Count{&ports, 1, 1024},
                  "Fabric ports. Each requester spreads its packets evenly over them. On a "
                  "network, each is a slice with a node of its own.",
                  KeyRole{.scaling = KeyScaling::hardware, .part = "fabric"}});
  list.push_back({"mode", param::Choice{&mode, {"scratchpad", "cache"}},
                  "A scratchpad holds the tensors placed in it. A cache, which only `l2` can "
                  "be, stands in front of DRAM.",
                  no_role});
  return list;
}

Parameters SharedMemoryParams::cache_parameters() {
  Parameters list = cache.parameters();
  list.push_back({"scratchpad", param::Size{&scratchpad, 0_B, 1024_GiB},
                  "The part of `size` that stays a scratchpad, for tensors in `l2`.", no_role});
  return list;
}

void SharedMemoryParams::check() const {
  if (mode != MemoryMode::cache) return;
  if (!is_l2) throw ParameterError("mode", "only l2 can be a 'cache'; use 'scratchpad'");
  if (scratchpad >= sram.size) {
    throw ParameterError("scratchpad", to_text(scratchpad) +
                                           " leave no room for the cache; give less than the "
                                           "size of " +
                                           to_text(sram.size));
  }
  cache.check(cache_size());
}

Parameters SystemDmaParams::parameters() {
  return {{"count", param::Count{&count, 0, 1024},
           "DMA engines on the fabric. With none, the cores' engines do their work.",
           KeyRole{.scaling = KeyScaling::hardware, .scaling_order = 1}}};
}

Parameters SimulationParams::parameters() {
  return {{"exact", param::Flag{&exact},
           "Turns off every shortcut that changes a figure, as `--exact` does.", no_role},
          {"fast_forward_from", param::Count{&fast_forward_from, 0, 1'000'000'000'000},
           "Tiles and layers are fast-forwarded only in a run that is seen to have this many "
           "requests, which take about a second.",
           no_role}};
}

Parameters PoolParams::parameters() {
  return {
      {"slots", param::Count{&slots, 1, 65536},
       "Tensors that `cache` keeps in each device memory. A slot takes its room when first used."},
      {"slot_size", param::Size{&slot_size, 1_B, 1024_GiB},
       "The largest tensor that a slot holds."},
      {"replacement", param::Choice{&replacement, {"fifo", "lru"}},
       "Who loses its slot: the tensor that claimed one first, or the one unused for longest."},
  };
}

const SharedMemoryParams* Config::l2() const {
  return !shared_memories.empty() && shared_memories[0].is_l2 ? shared_memories.data() : nullptr;
}

bool Config::has_cache() const {
  return l2() != nullptr && l2()->mode == MemoryMode::cache;
}

std::vector<std::string> Config::engine_names() const {
  std::vector<std::string> names;
  for (const CoreParams& core : cores) {
    for (const NamedEngine& engine : core.engines) {
      if (std::ranges::count(names, engine.name) == 0) names.push_back(engine.name);
    }
  }
  return names;
}

Parameter core_count_parameter(std::uint64_t& count) {
  return {"count", param::Count{&count, 1, 1024}, "Cores.", KeyRole{KeyScaling::hardware}};
}

}  // namespace millrace
