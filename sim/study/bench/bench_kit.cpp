#include "sim/study/bench/bench_kit.hpp"

#include <algorithm>
#include <bit>

#include "models/dram/dram_params.hpp"

namespace millrace {

namespace {

constexpr Bytes smallest_shared = 32_KiB;

}  // namespace

BenchKit::BenchKit(const Config& machine) : config(machine), topology_(machine), levels_{l1(0)} {
  for (MemoryId id = 0; id < memories().l1_of(0); ++id) {
    const MemoryInfo& memory = memories()[id];
    if (memory.kind != MemoryKind::host && memory.kind != MemoryKind::link &&
        memory.size >= smallest_shared)
      levels_.push_back(memory);
  }
  if (config.has_cache()) {
    const SharedMemoryParams& memory = *config.l2();
    const SramParams& sram = memory.sram;
    cache_ = {.name = memories()[*memories().dram()].name,
              .kind = MemoryKind::l2,
              .size = memory.cache_size(),
              .peak_gb_s = sram.peak_gb_s(),
              .idle_latency = to_time(sram.latency, sram.clock)};
  }
}

Bytes BenchKit::dram_row_pitch() const {
  return Bytes{config.dram->capacity().count() / config.dram->rows};
}

const MemoryInfo* BenchKit::dram() const {
  return levels_.back().kind == MemoryKind::dram ? &levels_.back() : nullptr;
}

const MemoryInfo* BenchKit::host_target() const {
  const std::vector<MemoryId>& reached = topology_.reached_by_host();
  const auto found = std::find_if(levels_.rbegin(), levels_.rend(), [&](const MemoryInfo& level) {
    return std::ranges::any_of(reached,
                               [&](MemoryId id) { return memories()[id].base == level.base; });
  });
  return found == levels_.rend() ? nullptr : &*found;
}

Bytes BenchKit::volume(const MemoryInfo& memory, Time time) {
  const double bytes =
      std::clamp(memory.peak_gb_s * to_ns(time), (64_KiB).real(), (128_MiB).real());
  return Bytes{std::bit_ceil(static_cast<std::uint64_t>(bytes))};
}

Bytes BenchKit::room(const MemoryInfo& memory, Bytes wanted, std::uint64_t parts) {
  std::uint64_t share = memory.size.count() / parts;
  // Each part starts at the memory's alignment, which need not be a power of two.
  if (const std::uint64_t step = memory.alignment.count(); parts > 1 && step != 0 && share >= step)
    share -= share % step;
  return Bytes{std::bit_floor(std::max<std::uint64_t>(1, std::min(wanted.count(), share)))};
}

Bytes BenchKit::stagger(const MemoryInfo& memory, std::uint64_t regions) const {
  if (memory.kind != MemoryKind::dram || regions == 1) return Bytes{};
  return 4_KiB * (dram_row_pitch().count() / regions / (4_KiB).count());
}

std::uint64_t BenchKit::in_flight(const MemoryInfo& memory, Bytes size) const {
  const Time round_trip =
      memory.idle_latency + topology_.round_trip(Unit::dma_of(0), *memories().find(memory.name));
  const double needed = 2 * memory.peak_gb_s * to_ns(round_trip) / size.real();
  return 16 + static_cast<std::uint64_t>(std::min(needed, 1024.0));
}

void BenchKit::add(const MemoryInfo& memory, const std::string& label, const TraceBuilder& trace,
                   BenchPoint::Counts counts) {
  // A cache in front of DRAM may serve the requests, so the cache's peak applies.
  const bool may_hit =
      cache_ && memory.kind == MemoryKind::dram && counts != BenchPoint::Counts::all_traffic;
  add(memory, label, may_hit ? cache_->peak_gb_s : memory.peak_gb_s, trace, counts);
}

void BenchKit::add(const MemoryInfo& memory, const std::string& label, double peak_gb_s,
                   const TraceBuilder& trace, BenchPoint::Counts counts) {
  BenchPoint point{.benchmark = benchmark,
                   .memory = memory.group(),
                   .memory_kind = memory.kind,
                   .memory_index = memory.index,
                   .label = label,
                   .peak_gb_s = peak_gb_s,
                   .counts = counts};
  point.trace = trace.text(point.id());
  points.push_back(std::move(point));
}

}  // namespace millrace
