#pragma once

#include "sim/machine/topology.hpp"
#include "sim/result/study/bench_point.hpp"
#include "sim/study/bench/trace_builder.hpp"

namespace millrace {

// Tells the benchmarks about a machine, and collects the points that they add.
class BenchKit {
 public:
  explicit BenchKit(const Config& machine);

  const Topology& topology() const { return topology_; }
  // Lists core 0's L1, the shared scratchpads, then DRAM.
  const std::vector<MemoryInfo>& levels() const { return levels_; }
  // Returns the last level, or null if that is the L1.
  const MemoryInfo* outermost() const { return levels_.size() > 1 ? &levels_.back() : nullptr; }
  // Returns null if the machine has no DRAM.
  const MemoryInfo* dram() const;
  // Returns L2's cache, as a memory whose tensors are declared in DRAM.
  const std::optional<MemoryInfo>& cache() const { return cache_; }
  // Returns the outermost level that the host reaches, or null if there is none.
  const MemoryInfo* host_target() const;
  const MemoryInfo& l1(std::size_t core) const { return memories()[memories().l1_of(core)]; }
  // l2() and host() require that the machine has that memory.
  const MemoryInfo& l2() const { return memories()[*memories().l2()]; }
  const MemoryInfo& host() const { return memories()[*memories().host()]; }

  // Returns the bytes that the memory moves in `time` at its peak, as a power of two from 64 KiB to
  // 128 MiB.
  static Bytes volume(const MemoryInfo& memory, Time time);
  // Returns the largest power of two, up to `wanted`, that fits in the memory `parts` times.
  static Bytes room(const MemoryInfo& memory, Bytes wanted, std::uint64_t parts = 1);
  // Returns the padding for each of `regions` equal regions that keeps lockstep streams through
  // them in different DRAM banks.
  Bytes stagger(const MemoryInfo& memory, std::uint64_t regions) const;
  // Returns the distance between two rows of a bank, if the row is the mapping's last field and
  // there is no hash.
  Bytes dram_row_pitch() const;
  // Returns how many accesses of `size` in flight cover two round trips at the peak rate.
  std::uint64_t in_flight(const MemoryInfo& memory, Bytes size) const;

  // Adds a point that measures `memory` against its peak.
  void add(const MemoryInfo& memory, const std::string& label, const TraceBuilder& trace,
           BenchPoint::Counts counts = BenchPoint::Counts::moved);
  // Adds a point that measures `memory` against another peak, such as that of the host link.
  void add(const MemoryInfo& memory, const std::string& label, double peak_gb_s,
           const TraceBuilder& trace, BenchPoint::Counts counts = BenchPoint::Counts::moved);

  const Config& config;
  std::string benchmark;  // add() files its points under this benchmark.
  std::vector<BenchPoint> points;

 private:
  const MemoryMap& memories() const { return topology_.memories(); }

  Topology topology_;
  std::vector<MemoryInfo> levels_;
  std::optional<MemoryInfo> cache_;
};

// These measure one memory at a time.
void bench_idle_latency(BenchKit& kit);
void bench_peak(BenchKit& kit);
void bench_working_set(BenchKit& kit);
void bench_loaded_latency(BenchKit& kit);
// These measure access patterns.
void bench_transfer_size(BenchKit& kit);
void bench_stride(BenchKit& kit);
void bench_alignment(BenchKit& kit);
void bench_bank_conflicts(BenchKit& kit);
void bench_row_conflicts(BenchKit& kit);
void bench_gather(BenchKit& kit);
void bench_scatter(BenchKit& kit);
// These measure requesters that share a memory or a link.
void bench_scaling(BenchKit& kit);
void bench_neighbours(BenchKit& kit);
void bench_l1_contention(BenchKit& kit);
void bench_pcie(BenchKit& kit);
void bench_everything(BenchKit& kit);
// These measure a network on chip, and multicast on any fabric.
void bench_network_distance(BenchKit& kit);
void bench_network_load(BenchKit& kit);
void bench_all_to_all(BenchKit& kit);
void bench_hot_spot(BenchKit& kit);
void bench_multicast(BenchKit& kit);

}  // namespace millrace
