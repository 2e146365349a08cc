#pragma once

#include <string>
#include <vector>

namespace millrace {

struct Result;

enum class KeyKind {
  number,
  text,
  object,
  entries,  // It maps the names of the machine's blocks to objects.
  list,     // It is a list of objects.
  open,     // It is an object whose keys are not declared.
};

// Says what a key of a result holds.
struct KeyShape {
  KeyKind kind = KeyKind::number;
  std::vector<std::string> groups;  // These MetricGroups declare the keys of its objects.
};

// A key of a result. `a.b` lies in the object `a`, and `a.*` stands for all that lies there.
struct Metric {
  std::string key;
  std::string unit;  // A count, a name or an object has no unit.
  std::string definition;
  KeyShape shape;
  bool is_counter = false;  // A result has a counter only if its machine has the model.
};

// The keys of one kind of object.
struct MetricGroup {
  std::string id;
  std::string title;
  std::string note;
  std::vector<Metric> metrics;
};

std::vector<MetricGroup> every_metric();
// Returns every_metric() without the counters that `result` does not hold.
std::vector<MetricGroup> metrics_of(const Result& result);

}  // namespace millrace
