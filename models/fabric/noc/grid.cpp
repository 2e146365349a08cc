#include "models/fabric/noc/grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace millrace::noc {
namespace {

std::array<std::uint32_t, 2> sides_for(const FabricParams& params, std::size_t nodes) {
  std::uint64_t columns = params.network.columns;
  std::uint64_t rows = params.kind == FabricKind::ring ? 1 : params.network.rows;
  nodes = std::max<std::size_t>(nodes, 1);
  if (columns == 0 && rows == 0) {
    while (columns * columns < nodes) ++columns;
  }
  if (columns == 0) columns = ceil_div(nodes, rows);
  if (rows == 0) rows = ceil_div(nodes, columns);
  if (columns * rows > Grid::most_nodes) {
    throw ParameterError("columns", "a grid of " + std::to_string(columns) + " x " +
                                        std::to_string(rows) + " is over the limit of " +
                                        std::to_string(Grid::most_nodes) + " nodes");
  }
  return {static_cast<std::uint32_t>(columns), static_cast<std::uint32_t>(rows)};
}

}  // namespace

Routing::Routing(const std::string& text) {
  std::string order;
  int sign = 0;
  for (const char c : text) {
    if ((c == '+' || c == '-') && sign == 0) {
      sign = c == '+' ? 1 : -1;
      continue;
    }
    order += c == 'X' ? 'x' : c == 'Y' ? 'y' : c;
    way[order.back() == 'y' ? 1 : 0] = sign;
    sign = 0;
  }
  if (sign != 0 || (order != "xy" && order != "yx" && order != "x")) {
    throw ParameterError("networks", "got '" + text +
                                         "'; expected an order of dimensions such as 'xy' or 'yx', "
                                         "with signs for links that go one way, as in '+x+y'");
  }
  first = order == "yx" ? 1 : 0;
}

Grid::Grid(const FabricParams& params, std::size_t nodes)
    : sides_(sides_for(params, nodes)), wraps_(params.kind != FabricKind::mesh) {}

NodeId Grid::neighbour(NodeId node, Port port) const {
  if (port == Port::ejection || port == Port::injection) return node;
  std::array<std::size_t, 2> at{node % columns(), node / columns()};
  const std::size_t dimension = static_cast<std::size_t>(port) / 2;
  const std::size_t side = sides_[dimension];
  at[dimension] = (at[dimension] + (port == port_along(dimension, 1) ? 1 : side - 1)) % side;
  return node_at(at[0], at[1]);
}

Grid::Steps Grid::steps(const Routing& routing, NodeId from, NodeId to, std::uint64_t coin) const {
  Steps steps{};
  for (std::size_t dimension = 0; dimension < 2; ++dimension) {
    steps[dimension] = coordinate(to, dimension) - coordinate(from, dimension);
    if (!wraps_ || steps[dimension] == 0) continue;
    const auto side = static_cast<int>(sides_[dimension]);
    const int up = steps[dimension] < 0 ? steps[dimension] + side : steps[dimension];
    const bool is_shorter_down = 2 * up == side ? (coin >> dimension & 1U) != 0 : 2 * up > side;
    const int way = routing.way[dimension];
    steps[dimension] = (way == 0 ? is_shorter_down : way < 0) ? up - side : up;
  }
  return steps;
}

std::size_t Grid::hops(const Routing& routing, NodeId from, NodeId to) const {
  const auto [x, y] = steps(routing, from, to);
  return static_cast<std::size_t>(std::abs(x)) + static_cast<std::size_t>(std::abs(y));
}

}  // namespace millrace::noc
