#pragma once

#include <deque>
#include <map>
#include <vector>

#include "sim/ir/task.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// Shares out the compiler's own moves among the networks of a fabric, and says what they can carry.
// A choice depends only on the move's ends, so work that repeats also repeats its routes.
class NetworkSelector {
 public:
  NetworkSelector(const Config& config, const Topology& topology);

  // Gives a network to each move of a DMA engine among these tasks, whose views are not sharded.
  void assign(std::deque<Task>& tasks) const;

  // What the busiest link lets all cores together read from a memory, or write to it.
  double gb_s(MemoryId memory, bool writes) const { return spread_for(memory, writes).gb_s; }
  // The same for the reads of cores that multicast along a dimension.
  double gb_s_for_trees(MemoryId memory, std::size_t dimension) const;

 private:
  // How the cores share out the networks, for reading or for writing one memory.
  struct Spread {
    std::vector<std::size_t> networks;  // Each core has one.
    double gb_s = 0;
    std::vector<double> gb_s_alone;  // Each network would carry so much if all cores took it.
  };

  std::vector<std::size_t> networks_along(std::size_t dimension) const;
  std::size_t choose(const Action& move, Unit dma) const;
  std::size_t for_multicast(const Action& copy, Unit dma) const;
  std::size_t between(noc::NodeId from, noc::NodeId to) const;
  const Spread& spread_for(MemoryId memory, bool writes) const;

  const Config& config_;
  const Topology& topology_;
  std::vector<noc::Routing> routings_;
  mutable std::map<std::pair<MemoryId, bool>, Spread> spreads_;
};

}  // namespace millrace
