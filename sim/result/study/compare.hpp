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
  std::string name;  // as operation_names() gives it
  std::string op;
  Change start_ns;
  Change duration_ns;
  Change bytes;

  bool differs() const { return start_ns.differs() || duration_ns.differs() || bytes.differs(); }
};

// What differs between two results. Each metric is named by its path.
struct Comparison {
  std::string file_a;
  std::string file_b;
  std::vector<Change> config;    // the keys that differ
  std::vector<Change> workload;  // the same for its name, parameters and file, and for `program`
  std::vector<Change> time;      // the top level, iterations and the critical path, changed or not
  std::vector<Change> traffic;   // changed bytes, bandwidths and hits of memories and PCIe
  std::vector<Change> latency;   // changed latencies of the same
  std::vector<Change> other;     // all else that changed: requesters, links, channels, counters
  std::vector<OperationChange> ops;  // changed or not
};

// Each argument names a result's file, or the folder of a `result.json`.
Comparison compare_results(const std::string& a, const std::string& b);

}  // namespace millrace
