#pragma once

#include "sim/machine/config.hpp"
#include "sim/machine/memory_map.hpp"
#include "sim/result/study/bench_point.hpp"
#include "sim/study/bench/trace_builder.hpp"

namespace millrace {

// What benchmarks know of a machine, and where they put their points.
class BenchKit {
 public:
  explicit BenchKit(const Config& machine);

  // Core 0's L1, the shared scratchpads, then DRAM.
  const std::vector<MemoryInfo>& levels() const { return levels_; }
  // The last of those, if it is not the L1.
  const MemoryInfo* outermost() const { return levels_.size() > 1 ? &levels_.back() : nullptr; }
  const MemoryInfo* dram() const;
  // L2's cache, as a memory whose tensors are declared in DRAM.
  const std::optional<MemoryInfo>& cache() const { return cache_; }
  // The largest memory that the host reaches.
  const MemoryInfo* host_target() const;
  const MemoryInfo& l1(std::size_t core) const { return memories_[memories_.l1_of(core)]; }

  // What the memory moves at its peak in so long: a power of two from 64 KiB to 128 MiB.
  static Bytes volume(const MemoryInfo& memory, Time time);
  // A power of two, no more than `wanted`, so many of which fit the memory together.
  static Bytes room(const MemoryInfo& memory, Bytes wanted, std::uint64_t parts = 1);
  // What to add to each of so many equal regions, so that streams through them that run in step
  // lie in different DRAM banks.
  Bytes stagger(const MemoryInfo& memory, std::uint64_t regions) const;
  // With the row as the mapping's last field and no hash, how far the next row of a bank is.
  Bytes dram_row_pitch() const;
  // Enough accesses of this size to cover the way there and back twice at the peak rate.
  std::uint64_t in_flight(const MemoryInfo& memory, Bytes size) const;

  void add(const MemoryInfo& memory, const std::string& label, const TraceBuilder& trace,
           BenchPoint::Counts counts = BenchPoint::Counts::moved);
  void add(BenchPoint point, const TraceBuilder& trace);

  const Config& config;
  std::string benchmark;  // that the points being added belong to
  std::vector<BenchPoint> points;

 private:
  MemoryMap memories_;
  std::vector<MemoryInfo> levels_;
  std::optional<MemoryInfo> cache_;
};

// A size within a label: "4KiB".
std::string label_of(Bytes size);

// Of one memory at a time.
void bench_idle_latency(BenchKit& kit);
void bench_peak(BenchKit& kit);
void bench_working_set(BenchKit& kit);
void bench_loaded_latency(BenchKit& kit);
// Of access patterns.
void bench_transfer_size(BenchKit& kit);
void bench_stride(BenchKit& kit);
void bench_alignment(BenchKit& kit);
void bench_bank_conflicts(BenchKit& kit);
void bench_row_conflicts(BenchKit& kit);
void bench_gather(BenchKit& kit);
void bench_scatter(BenchKit& kit);
// Of requesters that share.
void bench_scaling(BenchKit& kit);
void bench_neighbours(BenchKit& kit);
void bench_l1_contention(BenchKit& kit);
void bench_pcie(BenchKit& kit);
void bench_everything(BenchKit& kit);

}  // namespace millrace
