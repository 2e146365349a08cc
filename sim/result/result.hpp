#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "models/cache/cache_stats.hpp"
#include "models/fabric/noc/link_stats.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/counters.hpp"
#include "models/kit/stats/traffic.hpp"
#include "sim/io/json/json.hpp"
#include "sim/ir/workload_info.hpp"
#include "sim/machine/topology.hpp"
#include "sim/result/critical_path.hpp"
#include "sim/result/lower_bound.hpp"

namespace millrace {

struct FlowResult {
  std::uint64_t issued = 0;
  std::uint64_t completed = 0;
  Bytes bytes;
  double mean_ns = 0;
  Time p50, p99, max;
};

struct TrafficResult {
  FlowResult reads, writes;

  Bytes bytes() const { return reads.bytes + writes.bytes; }
};

FlowResult summarise(const Flow& flow);
TrafficResult summarise(const Traffic& traffic);

// Throws std::logic_error if no counter has that name.
double counter_value(const Counters& counters, std::string_view name);

// One memory, or all L1s together.
struct MemoryResult {
  std::string name;
  MemoryKind kind;
  std::size_t index;  // This is MemoryInfo::index.
  TrafficResult traffic;
  Bytes data_path_bytes;
  double peak_gb_s;
  Counters counters;
  std::vector<Counters> channels;
};

struct LinkResult : LinkInfo {
  TrafficResult traffic;
};

// A link of a network on chip that carried something.
struct NetworkLinkResult : noc::LinkStats {
  std::size_t network, x, y;
  noc::Port port;

  bool joins_routers() const { return port < noc::Port::ejection; }
};

struct NetworkResult {
  std::size_t columns, rows;
  Clock clock;
  FlowResult packets;
  std::vector<NetworkLinkResult> links;
};

struct RequesterResult {
  std::string name;
  std::optional<Unit> unit;  // An address trace that goes straight to DRAM has no unit.
  TrafficResult traffic;
  Bytes index_bytes;
  TimeSplit time;
  Counters counters;

  bool is_dma() const { return unit && unit->is_dma(); }
  // What memories took from it beyond its own writes, as the copies of multicasts.
  Bytes multicast_bytes() const {
    return Bytes{is_dma() ? static_cast<std::uint64_t>(counter_value(counters, "multicast_bytes"))
                          : 0};
  }
};

struct OperationResult {
  std::string name;
  std::string_view op;
  Time start = Time::max();
  Time end;
  std::uint64_t macs = 0;
  Cycles compute_cycles;
  Bytes bytes;
  std::shared_ptr<Traffic> accesses;  // These are a core's own loads and stores.
  Bytes relayed;                      // The core loaded these bytes to carry out copies.
  std::uint64_t iteration = 0;
  std::size_t chip = 0;
  BriefPath path;
  double energy_pj = 0;
  LowerBound lower_bound;

  Time duration() const { return start < end ? end - start : Time{}; }
};

// A run's energy by component, in picojoules.
struct Energy {
  struct Dram {
    double activate = 0, read = 0, write = 0, refresh = 0, background = 0;

    double total() const { return activate + read + write + refresh + background; }
  };

  double compute = 0, l1 = 0, l2 = 0, fabric = 0, pcie = 0, interconnect = 0, leakage = 0;
  Dram dram;

  double total() const {
    return compute + l1 + l2 + fabric + dram.total() + pcie + interconnect + leakage;
  }
};

// The rate and latencies of a run's iterations. All are zero if there is only one.
struct IterationsResult {
  std::uint64_t count = 0;
  std::uint64_t instances = 0;
  double per_second = 0;
  Time first_latency, worst_latency;
  double mean_latency_ns = 0;
  double device_latency_ns = 0;
};

// What a model's tensors take of one memory, or of all L1s together, when that is fullest.
struct MemoryFootprint {
  std::string memory;
  Bytes weights, state, activations;
};

// One of several chips.
struct ChipResult {
  std::size_t simulated_as = 0;
  Time end;
  std::uint64_t macs = 0;
  Bytes sent, received, dram;
  double energy_pj = 0;
};

// What one tenant got in a run, beside the others or alone.
struct TenantMeasures {
  Time time;
  TrafficResult traffic;  // This crossed the fabric.
  Bytes dram_bytes;
  FlowResult requests;  // These are its workload's iterations.
};

struct TenantResult : TenantMeasures {
  std::string name;
  std::string workload;
  std::string cores;
  std::uint64_t priority = 0;
  bool has_rate = false;
  std::uint64_t macs = 0;
  CriticalPath critical_path;
  std::optional<TenantMeasures> alone;
};

// Everything that a run measured. Every report is computed from this alone.
struct Result {
  WorkloadInfo workload;
  std::string config_name;
  JsonPtr config;
  Area area;
  Time time;
  Time left_out;  // This part of `time` was fast-forwarded.
  Cycles cycles;
  std::uint64_t macs = 0;
  std::vector<MemoryResult> memories;
  std::vector<LinkResult> links;
  std::optional<NetworkResult> network;
  std::vector<RequesterResult> requesters;
  Counters pcie;
  Counters interconnect;
  Counters residency;
  std::optional<CacheStats> cache;  // The cache's requests also count among those of l2.
  std::deque<OperationResult> ops;
  IterationsResult iterations;
  std::optional<Bytes> verified;
  CriticalPath critical_path;
  Energy energy;
  LowerBound lower_bound;
  std::vector<MemoryFootprint> footprints;
  JsonPtr spread;                 // This is `spread` of result.json, and null without `--samples`.
  std::vector<ChipResult> chips;  // It is empty if there is only one.
  std::uint64_t replicas = 1;     // The chips ran so many copies of the workload side by side.
  std::vector<TenantResult> tenants;

  double detailed_share() const {
    return left_out == Time{} ? 1 : 1 - left_out.real() / time.real();
  }
  double average_power_w() const { return time == Time{} ? 0 : energy.total() / time.real(); }
};

}  // namespace millrace
