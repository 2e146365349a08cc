#pragma once

#include <map>

#include "models/dma/descriptor.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// What an element of a tensor with `values` holds in memory. A generated element is a random draw,
// which names a row only once the number of rows and the iteration are known. Iterations therefore
// look up other rows without a write to the tensor, which would make them wait for each other.
std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element);

// Follows the values of index tensors through the trace, so that indices may be copied before they
// are used. Nothing else is computed, so any other write makes them unknown.
class IndexTracker {
 public:
  // Call for every operation that writes, in the order of the trace.
  void record(const Operation& op);

  // The values that `indices` has now, as rows of a table with so many, in the iteration of `op`.
  IndexValues indices(const Operation& op, const View& indices, std::uint64_t rows) const;
  // The listed values that `view` has now.
  std::vector<std::uint64_t> listed(const Operation& op, const View& view) const;

 private:
  // Consecutive elements that hold consecutive ones of some declared values, from `first` on.
  struct Run {
    std::uint64_t count;
    std::shared_ptr<const Values> values;
    std::uint64_t first;
  };
  using Runs = std::map<std::uint64_t, Run>;  // by where they start; they do not overlap
  struct Contents {
    View view;  // any of its tensor, to keep that alive
    Runs runs;
  };

  Runs runs_in(const View& view) const;
  Runs known_runs_in(const Operation& op, const View& view) const;
  Runs& runs_of(const View& view);
  void forget(const View& written);

  std::multimap<Address, Contents> tracked_;
  Bytes largest_;
};

}  // namespace millrace
