#pragma once

#include "sim/result/study/readings.hpp"
#include "sim/result/study/spread.hpp"

namespace millrace {

// A metric's value in two results. The value is absent on a side that lacks the metric.
struct Change {
  std::string name;
  std::optional<MetricValue> a;
  std::optional<MetricValue> b;
  std::optional<bool> within_scatter;  // It is known for two numbers, if a result has samples.

  bool differs() const { return a != b; }
  // Returns b - a, if both are numbers.
  std::optional<double> difference() const;
  // Returns the difference as a share of a, unless a is 0.
  std::optional<double> share() const;
};

// Returns a change for each name that either side has, in the order of `a`.
std::vector<Change> changes_between(const Readings& a, const Readings& b);

struct OperationChange {
  std::string name;  // The name comes from operation_names().
  std::string op;
  Change start_ns;
  Change duration_ns;
  Change bytes;

  bool differs() const { return start_ns.differs() || duration_ns.differs() || bytes.differs(); }
  bool is_in_both() const { return duration_ns.a && duration_ns.b; }
  // An operation that only one side has did not change, and neither did one that only starts later.
  bool is_changed() const { return is_in_both() && (duration_ns.differs() || bytes.differs()); }
};

// The largest change in time comes first, or the largest in percent, or the operation that ran
// first.
enum class OperationOrder { time, percent, start };

// The figures of one point of `bench` in two results.
struct BenchChange {
  std::string id;
  Change bandwidth_gb_s{"bandwidth_gb_s"};
  Change latency_ns{"latency_ns"};
  Change bottleneck{"bottleneck"};
};

// The differences between two results. Each metric is named by its path.
struct Comparison {
  std::string file_a;
  std::string file_b;
  std::vector<Change> config;  // These config keys differ.
  // These differ: the workload's name, parameters and file, or `program`.
  std::vector<Change> workload;
  std::vector<Change> time;     // This has all top-level, iteration and critical-path metrics.
  std::vector<Change> traffic;  // These bytes, bandwidths and hits of memories and PCIe differ.
  std::vector<Change> latency;  // These latencies of memories and PCIe differ.
  std::vector<Change> other;  // Any other difference is here, as of requesters, links or counters.
  std::vector<OperationChange> ops;     // Unchanged operations are listed too.
  std::optional<OperationOrder> order;  // Unless they are sorted, those of A come in their order.
  Spread spread_a, spread_b;
  // For results of `bench`, this has every point. The sections above then hold what differs, by
  // paths such as "peak/dram/read.latency_ns".
  std::vector<BenchChange> benchmarks;

  bool is_sampled() const { return spread_a.is_sampled() || spread_b.is_sampled(); }
  void sort_operations(OperationOrder by);
};

// Each argument names a result's file, or the folder of a `result.json` or a `bench.json`.
Comparison compare_results(const std::string& a, const std::string& b);

}  // namespace millrace
