#pragma once

#include <memory>
#include <vector>

#include "sim/ir/view.hpp"

namespace millrace {

// What the unfinished operations read and write, to find those that a new one must wait for.
class HazardTracker {
 public:
  using Owner = std::size_t;

  HazardTracker();
  ~HazardTracker();

  // Adds to `found` the owners of accesses that overlap `view`, where either one writes.
  void find_conflicts(const View& view, bool writes, std::vector<Owner>& found) const;
  // The owner must already wait for the conflicts. `view` must last until it is removed.
  void add(const View& view, bool writes, Owner owner);
  void remove(const View& view, bool writes, Owner owner);

  // The accesses that searches have looked at, which measures the tracker's own work.
  std::uint64_t accesses_visited() const;

 private:
  class AccessTree;

  std::unique_ptr<AccessTree> reads_;
  std::unique_ptr<AccessTree> writes_;
};

}  // namespace millrace
