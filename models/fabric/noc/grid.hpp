#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "models/fabric/fabric_params.hpp"

namespace millrace::noc {

// Node (x, y) has the number y * columns + x.
using NodeId = std::uint32_t;

// The links that belong to a node: those to its four neighbours, and its endpoints' two.
enum class Port : std::uint8_t { x_up, x_down, y_up, y_down, ejection, injection };
inline constexpr std::size_t port_count = 6;

// How the packets of one network find their way: along one dimension, and then along the other.
struct Routing {
  // Reads a text such as "xy" or "-y-x". Throws a ParameterError for any other.
  explicit Routing(const std::string& text);

  std::size_t first = 0;  // 0 is x, and 1 is y.
  std::array<int, 2>
      way{};  // The links of a dimension go only up (1), only down (-1), or both ways.
};

// The nodes of a mesh, a torus or a ring.
class Grid {
 public:
  // The hops along x and along y. They are negative towards lower coordinates.
  using Steps = std::array<int, 2>;
  static constexpr std::size_t most_nodes = 16384;

  // A side that `params` leave open is chosen so that there are at least `nodes` nodes. Throws a
  // ParameterError if the grid would be too large.
  Grid(const FabricParams& params, std::size_t nodes);

  std::size_t columns() const { return sides_[0]; }
  std::size_t rows() const { return sides_[1]; }
  std::size_t size() const { return columns() * rows(); }
  bool wraps() const { return wraps_; }

  NodeId node_at(std::size_t x, std::size_t y) const {
    return static_cast<NodeId>(y * columns() + x);
  }
  int coordinate(NodeId node, std::size_t dimension) const {
    return static_cast<int>(dimension == 0 ? node % sides_[0] : node / sides_[0]);
  }
  // The node to which a link leads. From an edge, that is the opposite edge.
  NodeId neighbour(NodeId node, Port port) const;
  // Whether `steps` along a dimension from this node take the link that joins its two edges.
  bool passes_edge(NodeId node, std::size_t dimension, int steps) const {
    const int end = coordinate(node, dimension) + steps;
    return end < 0 || end >= static_cast<int>(sides_[dimension]);
  }

  // The shortest way. Where both ways round are as short, bit d of `coin` sends dimension d down.
  Steps steps(const Routing& routing, NodeId from, NodeId to, std::uint64_t coin = 0) const;
  std::size_t hops(const Routing& routing, NodeId from, NodeId to) const;

 private:
  std::array<std::uint32_t, 2> sides_;
  bool wraps_;
};

inline Port port_along(std::size_t dimension, int steps) {
  return static_cast<Port>(2 * dimension + (steps < 0 ? 1 : 0));
}

}  // namespace millrace::noc
