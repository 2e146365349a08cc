#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// The rows of one kind of layer, taken together.
struct KindTotal {
  std::string kind;
  Time time;
  std::uint64_t macs = 0;
  Bytes bytes;
};

// A row's kind is that of its layer if the workload names it, and else that of its operation. Rows
// overlap, so each counts from the end of the one that ended before it. The times then add up to
// the run's. The longest comes first.
std::vector<KindTotal> totals_by_kind(const Result& result);

}  // namespace millrace
