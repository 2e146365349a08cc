#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/machine/capacity.hpp"
#include "sim/study/bench/bench_kit.hpp"

namespace millrace {
namespace {

// A stream runs long enough to meet several DRAM refreshes.
constexpr Time saturation_time = 16_us;

void chase(TraceBuilder& trace, const std::string& tensor, std::uint64_t steps) {
  trace.op("read", {{"name", "probe"},
                    {"tensor", tensor},
                    {"pattern", "dependent"},
                    {"size", 64_B},
                    {"count", steps}});
}

// Returns enough bytes to saturate the memory and, for DRAM, to overrun a cache before it.
Bytes saturating_volume(const BenchKit& kit, const MemoryInfo& memory) {
  const Bytes volume = BenchKit::volume(memory, saturation_time);
  return kit.cache() && memory.kind == MemoryKind::dram ? std::max(volume, kit.cache()->size * 4)
                                                        : volume;
}

void add_cached(BenchKit& kit, const std::string& label, TraceBuilder trace,
                BenchPoint::Counts counts = BenchPoint::Counts::moved) {
  trace.warm_up();
  kit.add(kit.l2(), "cached-" + label, kit.cache()->peak_gb_s, trace, counts);
}

// Enough cores to saturate the memory each read or write a region of their own.
TraceBuilder stream(const BenchKit& kit, const MemoryInfo& memory, std::string_view kind) {
  const auto ports_needed =
      static_cast<std::uint64_t>(std::ceil(memory.peak_gb_s / kit.config.fabric.port_gb_s()));
  const std::uint64_t cores =
      memory.kind == MemoryKind::l1 ? 1 : std::min(ports_needed, kit.config.cores.size());
  const Bytes total = saturating_volume(kit, memory);
  const Bytes region = BenchKit::room(memory, total, 2 * cores);
  const Bytes size = std::min(4_KiB, region);
  TraceBuilder trace;
  for (std::uint64_t core = 0; core < cores; ++core) {
    trace.op(kind, {{"tensor", trace.bytes(fmt::format("data{}", core), memory.name,
                                           region + kit.stagger(memory, cores))},
                    {"core", core},
                    {"size", size},
                    {"count", ceil_div(total.count() / size.count(), cores)},
                    {"in_flight", kit.in_flight(memory, size)}});
  }
  return trace;
}

TraceBuilder copy_within(const BenchKit& kit, const MemoryInfo& memory) {
  const Bytes half = BenchKit::room(memory, Bytes{saturating_volume(kit, memory).count() / 2}, 2);
  TraceBuilder trace;
  const std::string from = trace.bytes("from", memory.name, half);
  trace.op("copy", {{"from", from}, {"to", trace.bytes("to", memory.name, half)}});
  return trace;
}

// Every core makes random accesses at its share of the rate.
TraceBuilder random_load(const BenchKit& kit, const MemoryInfo& memory, double gb_s,
                         double write_share) {
  constexpr Bytes size = 256_B;
  const std::uint64_t cores = kit.config.cores.size();
  const Bytes region = BenchKit::room(memory, 64_MiB, 2 * cores);
  TraceBuilder trace;
  for (std::uint64_t core = 0; core < cores; ++core) {
    for (const bool writes : {false, true}) {
      const double rate =
          gb_s * (writes ? write_share : 1 - write_share) / static_cast<double>(cores);
      if (rate == 0) continue;
      const double offered = rate * to_ns(saturation_time) / 2;
      const auto count =
          static_cast<std::uint64_t>(std::ceil(std::min(offered / size.real(), 8192.0)));
      trace.op(writes ? "write" : "read",
               {{"tensor", trace.bytes(fmt::format("{}{}", writes ? "sink" : "source", core),
                                       memory.name, region)},
                {"core", core},
                {"pattern", "random"},
                {"seed", 2 * core + (writes ? 1 : 0)},
                {"size", std::min(size, region)},
                {"count", count},
                {"in_flight", kit.in_flight(memory, size)},
                {"rate", fmt::format("{:.0f} B/s", rate * 1e9)}});
    }
  }
  return trace;
}

}  // namespace

void bench_idle_latency(BenchKit& kit) {
  for (const MemoryInfo& memory : kit.levels()) {
    TraceBuilder trace;
    chase(trace, trace.bytes("data", memory.name, BenchKit::room(memory, 256_MiB)), 1000);
    kit.add(memory, "64B", trace);
  }
  if (const auto& cache = kit.cache()) {
    TraceBuilder trace;
    chase(trace, trace.bytes("data", cache->name, BenchKit::room(*cache, 1_MiB, 2)), 1000);
    add_cached(kit, "64B", trace);
  }
  if (const MemoryInfo* target = kit.host_target()) {
    TraceBuilder trace;
    const std::string from = trace.bytes("from", kit.host().name, 64_B);
    trace.op("copy", {{"from", from}, {"to", trace.bytes("to", target->name, 64_B)}});
    kit.add(kit.host(), "64B", kit.config.host_side->pcie.peak_gb_s(), trace);
  }
}

void bench_peak(BenchKit& kit) {
  using enum BenchPoint::Counts;
  for (const MemoryInfo& memory : kit.levels()) {
    const bool is_cached = kit.cache() && memory.kind == MemoryKind::dram;
    for (const char* kind : {"read", "write"})
      kit.add(memory, kind, stream(kit, memory, kind), is_cached ? all_traffic : moved);
    kit.add(memory, "copy", copy_within(kit, memory), is_cached ? all_traffic : both_ends);
  }
  if (const auto& cache = kit.cache()) {
    for (const char* kind : {"read", "write"}) add_cached(kit, kind, stream(kit, *cache, kind));
    add_cached(kit, "copy", copy_within(kit, *cache), both_ends);
  }
}

void bench_working_set(BenchKit& kit) {
  for (const MemoryInfo& memory : kit.levels()) {
    const bool is_dram = memory.kind == MemoryKind::dram;
    // A scratchpad's latency does not depend on the working set, so only the largest is tried.
    const Bytes largest = BenchKit::room(memory, 64_MiB);
    for (Bytes size = is_dram ? std::min(16_KiB, largest) : largest; size <= largest;
         size = size * 4) {
      TraceBuilder trace;
      chase(trace, trace.bytes("data", memory.name, size), 1000);
      if (is_dram && kit.cache()) trace.warm_up();
      kit.add(memory, as_setting(size), trace);
    }
  }
}

void bench_loaded_latency(BenchKit& kit) {
  const MemoryInfo* memory = kit.outermost();
  if (memory == nullptr) return;
  for (const int write_percent : {0, 33, 50}) {
    for (const int load_percent : {5, 10, 15, 20, 25, 35, 50, 75, 100}) {
      kit.add(
          *memory, fmt::format("writes{}-load{}", write_percent, load_percent),
          random_load(kit, *memory, memory->peak_gb_s * load_percent / 100, write_percent / 100.0));
    }
  }
}

}  // namespace millrace
