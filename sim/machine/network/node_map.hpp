#pragma once

#include <vector>

#include "models/fabric/noc/grid.hpp"

namespace millrace {

struct Config;

// Says on which node of a network on chip each endpoint is.
struct NodeMap {
  using Nodes = std::vector<noc::NodeId>;

  Nodes cores;
  Nodes dram;                          // Each controller has an equal run of the channels.
  std::vector<Nodes> shared_memories;  // These are the slices of each, as Config lists them.
  Nodes system_dmas;
  Nodes pcie;
  Nodes links;  // Each channel of each link to other chips has one.
};

// The DRAM controllers that a machine has unless it lists their nodes: the fewest that divide its
// channels and whose links could carry twice its peak.
std::size_t usual_dram_controllers(const Config& config);

// The endpoints of one kind. Their `nodes` are empty until they have been placed.
struct NodeGroup {
  NodeMap::Nodes* nodes;
  std::size_t count;
};

// Places the groups that have no nodes yet. The cores form a rectangle if one fits. The others are
// each spread evenly over the nodes that are left, or over all if those are too few.
void spread_over(const noc::Grid& grid, NodeGroup cores, const std::vector<NodeGroup>& others);

}  // namespace millrace
