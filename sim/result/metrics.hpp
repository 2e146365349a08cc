#pragma once

#include <string>
#include <vector>

namespace millrace {

struct Result;

// A key of a result. `a.b` lies in the object `a`, and `a.*` stands for all that lies there.
struct Metric {
  std::string key;
  std::string unit;  // empty for a count, a name or an object
  std::string definition;
};

// The keys of one kind of object.
struct MetricGroup {
  std::string id;
  std::string title;
  std::string note;
  std::vector<Metric> metrics;
};

// Every key of the results but the models' counters, which carry their own definitions.
std::vector<MetricGroup> declared_metrics();
// Those, and the counters that this result holds.
std::vector<MetricGroup> metrics_of(const Result& result);

}  // namespace millrace
