#include "sim/study/bench/bench_kit.hpp"

#include <algorithm>
#include <bit>

#include "models/dram/dram_params.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

namespace {

constexpr Bytes smallest_shared = 32_KiB;

}  // namespace

BenchKit::BenchKit(const Config& machine) : config(machine), memories_(machine), levels_{l1(0)} {
  for (MemoryId id = 0; id < memories_.l1_of(0); ++id) {
    const MemoryInfo& memory = memories_[id];
    if (memory.kind != MemoryKind::host && memory.size >= smallest_shared)
      levels_.push_back(memory);
  }
  for (const SharedMemoryParams& memory : config.shared_memories) {
    if (memory.mode != MemoryMode::cache) continue;
    const SramParams& sram = memory.sram;
    cache_ = {.name = "dram",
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
  if (!config.host_side) return nullptr;
  const auto found =
      std::find_if(levels_.rbegin(), levels_.rend(), [this](const MemoryInfo& memory) {
        return std::ranges::count(config.host_side->host.reaches, memory.group()) != 0;
      });
  return found == levels_.rend() ? nullptr : &*found;
}

Bytes BenchKit::volume(const MemoryInfo& memory, Time time) {
  const double bytes =
      std::clamp(memory.peak_gb_s * to_ns(time), (64_KiB).real(), (128_MiB).real());
  return Bytes{std::bit_ceil(static_cast<std::uint64_t>(bytes))};
}

Bytes BenchKit::room(const MemoryInfo& memory, Bytes wanted, std::uint64_t parts) {
  return Bytes{std::bit_floor(
      std::max<std::uint64_t>(1, std::min(wanted.count(), memory.size.count() / parts)))};
}

Bytes BenchKit::stagger(const MemoryInfo& memory, std::uint64_t regions) const {
  if (memory.kind != MemoryKind::dram || regions == 1) return Bytes{};
  return 4_KiB * (dram_row_pitch().count() / regions / (4_KiB).count());
}

std::uint64_t BenchKit::in_flight(const MemoryInfo& memory, Bytes size) const {
  const Time round_trip =
      memory.idle_latency + to_time(config.fabric.latency, config.fabric.clock) * 2;
  const double needed = 2 * memory.peak_gb_s * to_ns(round_trip) / size.real();
  return 16 + static_cast<std::uint64_t>(std::min(needed, 1024.0));
}

void BenchKit::add(const MemoryInfo& memory, const std::string& label, const TraceBuilder& trace,
                   BenchPoint::Counts counts) {
  // What a requester gets of DRAM behind a cache may have come from the cache.
  const bool may_hit =
      cache_ && memory.kind == MemoryKind::dram && counts != BenchPoint::Counts::all_traffic;
  add({.memory = memory.group(),
       .label = label,
       .peak_gb_s = may_hit ? cache_->peak_gb_s : memory.peak_gb_s,
       .counts = counts},
      trace);
}

void BenchKit::add(BenchPoint point, const TraceBuilder& trace) {
  point.benchmark = benchmark;
  point.trace = trace.text(point.id());
  points.push_back(std::move(point));
}

std::string label_of(Bytes size) {
  std::string label = to_text(size);
  std::erase(label, ' ');
  return label;
}

}  // namespace millrace
