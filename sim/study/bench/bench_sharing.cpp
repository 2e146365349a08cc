#include <fmt/core.h>

#include <algorithm>

#include "sim/machine/capacity.hpp"
#include "sim/study/bench/bench_kit.hpp"

namespace millrace {
namespace {

// Cores from `first` to before `end` each read a region of their own, `total` in all.
void add_streams(TraceBuilder& trace, const BenchKit& kit, const MemoryInfo& memory,
                 std::uint64_t first, std::uint64_t end, Bytes total) {
  const Bytes region = BenchKit::room(memory, total, 4 * kit.config.cores.size());
  const Bytes size = std::min(4_KiB, region);
  for (std::uint64_t core = first; core < end; ++core) {
    trace.op("read", {{"tensor", trace.bytes(fmt::format("stream{}", core), memory.name,
                                             region + kit.stagger(memory, end - first))},
                      {"core", core},
                      {"size", size},
                      {"count", ceil_div(total.count() / size.count(), end - first)}});
  }
}

// Returns 1, 2, 4, ... and `most` itself.
std::vector<std::uint64_t> doubling_to(std::uint64_t most) {
  std::vector<std::uint64_t> counts;
  for (std::uint64_t count = 1; count < most; count *= 2) counts.push_back(count);
  if (most != 0) counts.push_back(most);
  return counts;
}

void add_copy(TraceBuilder& trace, const std::string& name, const std::string& from,
              const std::string& to, Bytes size, std::uint64_t times = 1) {
  trace.bytes(name + ".from", from, size);
  trace.bytes(name + ".to", to, size);
  trace.repeat(times, "copy", {{"part_of", name}, {"from", name + ".from"}, {"to", name + ".to"}});
}

// Adds vector work in a core's L1, or failing that matrix work, on at most three tensors of `part`
// bytes. Returns false if the core has an engine for neither.
bool add_compute(TraceBuilder& trace, const BenchKit& kit, std::size_t core, Bytes part,
                 std::uint64_t times) {
  const VectorWork sum{{{find_vector_function("add"), 1}}, DataType::f32};
  const MatrixWork product{1, 1, 1, 1, DataType::i8, DataType::i8, DataType::i8};
  const std::vector<NamedEngine>& engines = kit.config.cores[core].engines;
  const auto has_engine_for = [&](const Work& work) {
    return std::ranges::any_of(
        engines, [&](const NamedEngine& engine) { return engine.model->accepts(work); });
  };
  const std::string name = fmt::format("compute{}", core);
  const std::string& l1 = kit.l1(core).name;
  if (has_engine_for(sum)) {
    const std::string data = trace.tensor(name, l1, {part.count() / 4}, "f32");
    trace.repeat(times, "relu", {{"part_of", name}, {"inputs", data}, {"to", data}});
    return true;
  }
  if (!has_engine_for(product)) return false;
  const std::uint64_t side = std::min<std::uint64_t>(128, part.count() / 128 + 1);
  const std::vector<std::uint64_t> tall{part.count() / side, side};
  trace.tensor(name + ".a", l1, tall);
  trace.tensor(name + ".b", l1, {side, side});
  trace.repeat(times, "matmul",
               {{"part_of", name},
                {"a", name + ".a"},
                {"b", name + ".b"},
                {"to", trace.tensor(name, l1, tall)}});
  return true;
}

}  // namespace

void bench_scaling(BenchKit& kit) {
  for (const MemoryInfo& memory : kit.levels()) {
    if (memory.kind == MemoryKind::l1) continue;
    for (const std::uint64_t cores : doubling_to(kit.config.cores.size())) {
      TraceBuilder trace;
      add_streams(trace, kit, memory, 0, cores, BenchKit::volume(memory, 8_us));
      kit.add(memory, fmt::format("cores{}", cores), trace);
    }
  }
}

void bench_neighbours(BenchKit& kit) {
  const MemoryInfo* memory = kit.outermost();
  if (memory == nullptr) return;
  std::vector<std::uint64_t> counts = doubling_to(kit.config.cores.size() - 1);
  counts.insert(counts.begin(), 0);
  for (const std::uint64_t neighbours : counts) {
    // Each step of the probe may wait behind much of what the streams have in flight, so it takes
    // few steps: the streams must outlast it.
    TraceBuilder trace;
    trace.op("read",
             {{"name", "probe"},
              {"tensor", trace.bytes("data", memory->name, BenchKit::room(*memory, 64_MiB, 2))},
              {"pattern", "dependent"},
              {"size", 64_B},
              {"count", std::uint64_t{32}}});
    add_streams(trace, kit, *memory, 1, 1 + neighbours,
                std::max(BenchKit::volume(*memory, 32_us), 1_MiB * neighbours));
    kit.add(*memory, fmt::format("neighbours{}", neighbours), trace);
  }
}

void bench_l1_contention(BenchKit& kit) {
  const MemoryInfo& l1 = kit.l1(0);
  const Bytes part = BenchKit::room(l1, 128_KiB, 8);
  for (const std::string label : {"compute", "dma", "both"}) {
    TraceBuilder trace;
    if (label != "dma" && !add_compute(trace, kit, 0, part, 16)) continue;
    if (label != "compute") add_copy(trace, "dma", l1.name, l1.name, part, 16);
    kit.add(l1, label, trace, BenchPoint::Counts::all_traffic);
  }
}

void bench_pcie(BenchKit& kit) {
  const MemoryInfo* target = kit.host_target();
  if (target == nullptr) return;
  const double peak = kit.config.host_side->pcie.peak_gb_s();
  for (const std::string way : {"up", "down", "both"}) {
    for (Bytes size = 256_B; size <= BenchKit::room(*target, 4_MiB, 2); size = size * 4) {
      TraceBuilder trace;
      if (way != "down") add_copy(trace, "upload", kit.host().name, target->name, size);
      if (way != "up") add_copy(trace, "download", target->name, kit.host().name, size);
      kit.add(kit.host(), way + "-" + as_setting(size), way == "both" ? 2 * peak : peak, trace);
    }
  }
}

void bench_everything(BenchKit& kit) {
  const MemoryInfo* outer = kit.outermost();
  if (outer == nullptr) return;
  const std::uint64_t cores = kit.config.cores.size();
  TraceBuilder trace;
  const MemoryInfo* target = kit.host_target();
  if (target != nullptr) {
    const Bytes size = BenchKit::room(*target, 512_KiB, 16);
    add_copy(trace, "upload", kit.host().name, target->name, size);
    add_copy(trace, "download", target->name, kit.host().name, size);
  }
  double l1_peak = 0;
  for (std::uint64_t core = 0; core < cores; ++core) {
    const MemoryInfo& l1 = kit.l1(core);
    const Bytes part =
        std::min(BenchKit::room(l1, 64_KiB, 8), BenchKit::room(*outer, 64_KiB, 8 * cores));
    add_copy(trace, fmt::format("load{}", core), outer->name, l1.name, part, ceil_div(32, cores));
    add_compute(trace, kit, core, part, 32);
    l1_peak += l1.peak_gb_s;
  }
  for (const MemoryInfo& memory : kit.levels()) {
    if (memory.kind == MemoryKind::l1 || &memory == outer) continue;
    const Bytes size =
        std::min(BenchKit::room(memory, 1_MiB, 2), BenchKit::room(*outer, 1_MiB, 16));
    add_copy(trace, "stage." + memory.name, outer->name, memory.name, size);
  }

  constexpr auto counts = BenchPoint::Counts::all_traffic;
  for (const MemoryInfo& memory : kit.levels()) {
    kit.add(memory, "all", memory.kind == MemoryKind::l1 ? l1_peak : memory.peak_gb_s, trace,
            counts);
  }
  if (target != nullptr) {
    kit.add(kit.host(), "all", 2 * kit.config.host_side->pcie.peak_gb_s(), trace, counts);
  }
}

}  // namespace millrace
