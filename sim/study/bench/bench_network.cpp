#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/machine/capacity.hpp"
#include "sim/study/bench/bench_kit.hpp"

namespace millrace {
namespace {

// Unless cores reach each other's L1, a network's traffic goes to its innermost shared memory.
const MemoryInfo* network_target(const BenchKit& kit) {
  if (!kit.topology().grid()) return nullptr;
  return kit.levels().size() > 1 ? &kit.levels()[1] : nullptr;
}

bool cores_reach_each_other(const BenchKit& kit) {
  return kit.topology().grid() && kit.config.cores.size() > 1 &&
         std::ranges::all_of(kit.config.cores, &CoreParams::reaches_other_l1);
}

// The room for a block in every L1 that holds `blocks` of them.
Bytes block_for(const BenchKit& kit, Bytes wanted, std::uint64_t blocks) {
  for (std::size_t core = 0; core < kit.config.cores.size(); ++core)
    wanted = BenchKit::room(kit.l1(core), wanted, 2 * blocks);
  return wanted;
}

double all_ports_gb_s(const BenchKit& kit) {
  return kit.config.fabric.port_gb_s() * static_cast<double>(kit.config.cores.size());
}

void add_chase(BenchKit& kit, const MemoryInfo& memory, std::size_t core, std::size_t hops) {
  TraceBuilder trace;
  const Bytes region =
      BenchKit::room(memory, std::min(4_KiB, kit.config.fabric.network.interleave));
  trace.op("read", {{"tensor", trace.bytes("data", memory.name, region)},
                    {"core", core},
                    {"pattern", "dependent"},
                    {"size", std::min(region, 32_B)},
                    {"count", std::uint64_t{64}}});
  kit.add(memory, fmt::format("hops{}", hops), trace);
}

}  // namespace

// A point's hops are those of the way there and back. The start of a memory lies at its first node.
void bench_network_distance(BenchKit& kit) {
  const bool reads_l1 = cores_reach_each_other(kit);
  const MemoryInfo* memory = reads_l1 ? &kit.l1(0) : network_target(kit);
  if (memory == nullptr) return;
  const Topology& topology = kit.topology();
  const NodeMap::Nodes sites = topology.nodes_of(*topology.memories().find(memory->name));
  const std::size_t used = memory->kind == MemoryKind::dram && !topology.cache() ? sites.size() : 1;
  std::map<std::size_t, std::size_t> core_by_hops;
  for (std::size_t core = reads_l1 ? 1 : 0; core < kit.config.cores.size(); ++core) {
    const noc::NodeId node = topology.node_of(Unit::dma_of(core));
    std::size_t hops = 0;
    for (std::size_t i = 0; i < used; ++i)
      hops += topology.hops(node, sites[i]) + topology.hops(sites[i], node);
    core_by_hops.try_emplace((hops + used / 2) / used, core);
  }
  for (const auto& [hops, core] : core_by_hops) add_chase(kit, *memory, core, hops);
}

// Each core reads from the one that is half the cores further on, so most packets cross the middle.
void bench_network_load(BenchKit& kit) {
  const bool reads_l1 = cores_reach_each_other(kit);
  const MemoryInfo* memory = reads_l1 ? &kit.l1(0) : network_target(kit);
  if (memory == nullptr) return;
  const std::size_t cores = kit.config.cores.size();
  const Bytes region = reads_l1 ? block_for(kit, 64_KiB, 1) : BenchKit::room(*memory, 1_MiB);
  const Bytes size = std::min({region, 4_KiB, kit.config.fabric.width * 8});
  for (const unsigned percent : {2U, 5U, 10U, 20U, 30U, 50U, 75U, 100U}) {
    TraceBuilder trace;
    if (!reads_l1) trace.bytes("data", memory->name, region);
    const std::string rate =
        fmt::format("{:.6f} GB/s", kit.config.fabric.port_gb_s() * percent / 100);
    for (std::size_t core = 0; core < cores; ++core) {
      const std::string data = reads_l1
                                   ? trace.bytes(fmt::format("data{}", core),
                                                 kit.l1((core + cores / 2) % cores).name, region)
                                   : "data";
      trace.op("read", {{"tensor", data},
                        {"core", core},
                        {"pattern", "random"},
                        {"size", size},
                        {"count", std::max<std::uint64_t>(128, 4096 / cores)},
                        {"in_flight", std::uint64_t{64}},
                        {"rate", rate}});
    }
    kit.add(*memory, fmt::format("load{}", percent), all_ports_gb_s(kit), trace);
  }
}

// In step i, each core writes to the one that is i further on. A large machine takes fewer steps.
void bench_all_to_all(BenchKit& kit) {
  if (!cores_reach_each_other(kit)) return;
  const std::size_t cores = kit.config.cores.size();
  const std::size_t steps =
      std::min<std::size_t>(cores - 1, std::max<std::size_t>(8, 4096 / cores));
  for (Bytes size = 256_B; size <= block_for(kit, 4_KiB, steps + 1); size = size * 4) {
    TraceBuilder trace;
    for (std::size_t core = 0; core < cores; ++core) {
      trace.bytes(fmt::format("from{}", core), kit.l1(core).name, size);
      trace.tensor(fmt::format("to{}", core), kit.l1(core).name, {steps, size.count()});
    }
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t core = 0; core < cores; ++core) {
        const std::size_t other = (core + 1 + step * (cores - 1) / steps) % cores;
        trace.op("copy", {{"part_of", fmt::format("core{}", core)},
                          {"from", fmt::format("from{}", core)},
                          {"to", fmt::format("to{}[{}]", other, step)},
                          {"core", core}});
      }
    }
    kit.add(kit.l1(0), as_setting(size), all_ports_gb_s(kit), trace, BenchPoint::Counts::sent);
  }
}

// All cores write to one node: the L1 of core 0, or the first stripe of a shared memory.
void bench_hot_spot(BenchKit& kit) {
  const bool writes_l1 = cores_reach_each_other(kit);
  const MemoryInfo* memory = writes_l1 ? &kit.l1(0) : network_target(kit);
  if (memory == nullptr || memory->kind == MemoryKind::dram) return;
  const std::size_t first = writes_l1 ? 1 : 0;
  const std::size_t cores = kit.config.cores.size() - first;
  const Bytes stripe = writes_l1 ? memory->size : kit.config.fabric.network.interleave;
  // A core has several places, so that it has several writes in flight.
  constexpr std::uint64_t places = 4;
  const Bytes size =
      std::min(1_KiB, Bytes{std::min(stripe, memory->size).count() / cores / places});
  if (size == 0_B) return;
  TraceBuilder trace;
  trace.tensor("spot", memory->name, {cores, places * size.count()});
  for (std::size_t i = 0; i < cores; ++i) {
    trace.op("write", {{"tensor", fmt::format("spot[{}]", i)},
                       {"core", first + i},
                       {"size", size},
                       {"count", std::uint64_t{128}}});
  }
  kit.add(*memory, fmt::format("cores{}", cores), kit.config.fabric.port_gb_s(), trace);
}

// Core 0 sends one block to the cores after it. Its bytes count once.
void bench_multicast(BenchKit& kit) {
  const std::size_t cores = kit.config.cores.size();
  if (!kit.config.fabric.multicast || cores < 3) return;
  const Bytes size = block_for(kit, 256_KiB, 1);
  for (std::size_t count = 2;; count = std::min(2 * count, cores - 1)) {
    TraceBuilder trace;
    std::vector<std::string> destinations;
    for (std::size_t core = 1; core <= count; ++core)
      destinations.push_back(trace.bytes(fmt::format("to{}", core), kit.l1(core).name, size));
    trace.op("copy", {{"from", trace.bytes("from", kit.l1(0).name, size)}, {"to", destinations}});
    kit.add(kit.l1(0), fmt::format("cores{}", count), kit.config.fabric.port_gb_s(), trace,
            BenchPoint::Counts::sent);
    if (count == cores - 1) return;
  }
}

}  // namespace millrace
