#pragma once

#include <vector>

#include "sim/ir/view.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// How far the cores are from the memories, as the fabric's round trips. On a crossbar, all memories
// but a core's own L1 are equally far.
class NetworkDistances {
 public:
  NetworkDistances(const Config& config, const Topology& topology);

  // The round trip of each core to a memory, in nanoseconds.
  const std::vector<double>& to(MemoryId memory) const { return entry_for(memory).ns; }
  // Adds to each core's total the bytes of `view` times its round trip to them.
  void add_cost_of(const View& view, std::vector<double>& totals) const;
  // What routers and links add to the round trip of the mean core. It is 0 on a crossbar.
  Time on_the_way_to(MemoryId memory) const { return entry_for(memory).on_the_way; }
  // So many of the first cores stand in one row of a network's grid. On a crossbar, all do.
  std::size_t cores_in_a_row() const { return cores_in_a_row_; }

 private:
  struct Entry {
    std::vector<double> ns;
    Time on_the_way;
  };

  const Entry& entry_for(MemoryId memory) const;

  const Config& config_;
  const Topology& topology_;
  std::size_t cores_in_a_row_;
  mutable std::vector<Entry> entries_;  // Each is filled in when it is first needed.
};

}  // namespace millrace
