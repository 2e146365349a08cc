#pragma once

#include <vector>

#include "models/fabric/noc/grid.hpp"

namespace millrace::noc {

// The routes from one node to several, laid over each other. They share their beginnings, so they
// form a tree.
class MulticastTree {
 public:
  // The links by which a packet leaves one router, with a bit for each Port.
  struct Fork {
    std::uint8_t ports = 0;
    std::uint8_t past_dateline =
        0;  // These come after the link that joins their dimension's edges.
  };

  // `destinations` must be sorted and distinct.
  MulticastTree(const Grid& grid, const Routing& routing, NodeId source,
                std::vector<NodeId> destinations);

  NodeId source() const { return source_; }
  const std::vector<NodeId>& destinations() const { return destinations_; }
  Fork fork_at(NodeId node) const { return forks_[node]; }
  // The hops to the farthest destination.
  std::size_t depth() const { return depth_; }
  // Whether the two have a link in common.
  bool meets(const MulticastTree& other) const;

 private:
  NodeId source_;
  std::vector<NodeId> destinations_;
  std::vector<Fork> forks_;  // Each node of the grid has one.
  std::size_t depth_ = 0;
};

}  // namespace millrace::noc
