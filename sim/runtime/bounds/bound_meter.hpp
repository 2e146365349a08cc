#pragma once

#include <set>

#include "sim/runtime/bounds/least_arithmetic.hpp"
#include "sim/runtime/bounds/least_traffic.hpp"
#include "sim/runtime/operation_log.hpp"

namespace millrace {

// Works out the lower bounds of a run and of its rows. It looks at whole operations, and not at the
// tiles that the compiler made of them. A trace's own group counts by its parts.
class BoundMeter {
 public:
  BoundMeter(const Config& config, const Topology& topology)
      : arithmetic_(config), traffic_(config, topology) {}

  // Call it for the tasks in their order. It raises the bound of the task's row.
  void count(const Task& task, std::size_t row, OperationLog& log);
  LowerBound of_run() const;

 private:
  struct RowLoads {
    std::optional<std::size_t> row;
    LeastArithmetic::Loads arithmetic;
    LeastTraffic::Flows traffic{};
  };

  LeastArithmetic arithmetic_;
  LeastTraffic traffic_;
  LeastArithmetic::Loads of_engines_;
  LowerBound longest_row_;
  std::set<std::uint64_t> groups_;  // These open operations are a trace's own groups.
  // Only the latest rows keep their sums. An older one that grows starts anew, and keeps the larger
  // of the two bounds.
  std::vector<RowLoads> rows_;
};

}  // namespace millrace
