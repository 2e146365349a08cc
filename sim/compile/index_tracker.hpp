#pragma once

#include <map>
#include <unordered_map>

#include "models/dma/descriptor.hpp"
#include "sim/workload/operation.hpp"

namespace millrace {

// What an element of a tensor with `values` holds in memory. A generated element is a random draw,
// which names a row only once the table, and so the number of rows, is known.
std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element);

// Follows the values of index tensors through the trace, so that indices may be copied before they
// are used. Nothing else is computed, so any other write makes them unknown.
class IndexTracker {
 public:
  // Call for every operation that writes, in the order of the trace.
  void record(const Operation& op);

  // The values that `indices` has now, as rows of a table with so many.
  IndexValues indices(const Operation& op, const View& indices, std::uint64_t rows) const;
  // The listed values that `view` has now.
  std::vector<std::uint64_t> listed(const Operation& op, const View& view) const;

 private:
  struct Contents {
    View view;  // any of its tensor, to keep that alive
    std::shared_ptr<const Values> values;
    bool as_declared;  // where `changes` has no entry; otherwise unknown there
    std::unordered_map<std::uint64_t, std::optional<std::uint64_t>> changes;

    std::optional<std::uint64_t> at(std::uint64_t element) const;
  };

  const Contents* find(const Tensor& tensor) const;
  const Contents& known(const Operation& op, const View& view) const;
  std::vector<std::uint64_t> snapshot(const Operation& op, const View& view) const;
  void forget(const View& written);
  void start(const View& view, std::shared_ptr<const Values> values, bool as_declared);
  void record_copy(const Operation& op);

  std::multimap<Address, Contents> tracked_;
  Bytes largest_;
};

}  // namespace millrace
