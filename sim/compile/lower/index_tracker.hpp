#pragma once

#include <memory>

#include "models/dma/descriptor.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// Follows the values of index tensors through the trace, so that indices may be copied before they
// are used. Nothing else is computed, so any other write makes them unknown.
class IndexTracker {
 public:
  IndexTracker();
  ~IndexTracker();

  // Call it for every action, in the order of the trace.
  void record(const Action& action);

  // The values that `indices` has now, as rows of a table with so many, in the iteration of `op`.
  IndexValues indices(const Operation& op, const View& indices, std::uint64_t rows) const;
  // The listed values that `view` has now.
  std::vector<std::uint64_t> listed(const Operation& op, const View& view) const;

 private:
  void record_write(const Action& action, const View& to);

  class Contents;
  std::unique_ptr<Contents> contents_;
};

// The indices from position `first` on.
IndexValues indices_from(const IndexValues& all, std::uint64_t first);

}  // namespace millrace
