#pragma once

#include <optional>
#include <string>

#include "sim/ir/tensor.hpp"

namespace millrace {

// Counts what a run keeps in the computer's memory. The counts are reals, since a trace can unroll
// to more than 64 bits hold.
struct MemoryNeed {
  double operations = 0;  // Only a workload that is planned as a whole keeps its operations.
  double tensors = 0;
  double indices = 0;  // These are the listed values of index tensors.
  double rows = 0;     // The result has this many rows for each iteration.
  std::uint64_t iterations = 1;

  void count(const Tensor& tensor, double times = 1);
  // Says what does not fit and what to change, or returns nothing if all fits.
  // `cure` says how to get fewer operations, tensors or indices.
  std::optional<std::string> shortage(std::string_view cure) const;
};

}  // namespace millrace
