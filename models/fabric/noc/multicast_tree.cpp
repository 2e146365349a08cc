#include "models/fabric/noc/multicast_tree.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace millrace::noc {

MulticastTree::MulticastTree(const Grid& grid, const Routing& routing, NodeId source,
                             std::vector<NodeId> destinations)
    : source_(source), destinations_(std::move(destinations)), forks_(grid.size()) {
  const auto bit_of = [](Port port) {
    return static_cast<std::uint8_t>(1U << static_cast<unsigned>(port));
  };
  for (const NodeId destination : destinations_) {
    const Grid::Steps steps = grid.steps(routing, source, destination);
    NodeId node = source;
    for (const std::size_t dimension : {routing.first, 1 - routing.first}) {
      const Port port = port_along(dimension, steps[dimension]);
      bool has_wrapped = false;
      for (int left = std::abs(steps[dimension]); left > 0; --left) {
        forks_[node].ports |= bit_of(port);
        if (has_wrapped) forks_[node].past_dateline |= bit_of(port);
        has_wrapped =
            has_wrapped || grid.passes_edge(node, dimension, steps[dimension] < 0 ? -1 : 1);
        node = grid.neighbour(node, port);
      }
    }
    forks_[node].ports |= bit_of(Port::ejection);
    depth_ = std::max(depth_, grid.hops(routing, source, destination));
  }
  forks_[source].ports |= bit_of(Port::injection);
}

bool MulticastTree::meets(const MulticastTree& other) const {
  return !std::ranges::equal(forks_, other.forks_,
                             [](Fork a, Fork b) { return (a.ports & b.ports) == 0; });
}

}  // namespace millrace::noc
