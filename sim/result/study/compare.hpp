#pragma once

#include "sim/result/study/readings.hpp"

namespace millrace {

// A metric's value in two results. The value is absent on a side that lacks the metric.
struct Change {
  std::string name;
  std::optional<MetricValue> a;
  std::optional<MetricValue> b;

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
  std::vector<OperationChange> ops;  // Unchanged operations are listed too.
};

// Each argument names a result's file, or the folder of a `result.json`.
Comparison compare_results(const std::string& a, const std::string& b);

}  // namespace millrace
