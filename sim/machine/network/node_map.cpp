#include "sim/machine/network/node_map.hpp"

#include <algorithm>

#include "models/dram/dram_params.hpp"
#include "sim/machine/config.hpp"

namespace millrace {
namespace {

// The middle of the part with this index, if `places` are cut into `parts`.
std::size_t middle_of_part(std::size_t index, std::size_t parts, std::size_t places) {
  return (2 * index + 1) * places / (2 * parts);
}

// The narrowest full rectangle of `count` nodes that is no higher than wide and fits, or else the
// widest that fits. Returns its columns, or 0 if there is none.
std::size_t rectangle_for(const noc::Grid& grid, std::size_t count) {
  std::size_t found = 0;
  for (std::size_t columns = 1; columns <= grid.columns() && found * found < count; ++columns) {
    if (count % columns == 0 && count / columns <= grid.rows()) found = columns;
  }
  return found;
}

void spread_over_free(NodeGroup group, std::vector<bool>& is_taken) {
  NodeMap::Nodes free;
  const auto left = static_cast<std::size_t>(std::ranges::count(is_taken, false));
  for (noc::NodeId node = 0; node < is_taken.size(); ++node) {
    if (!is_taken[node] || left < group.count) free.push_back(node);
  }
  for (std::size_t i = 0; i < group.count; ++i) {
    group.nodes->push_back(free[middle_of_part(i, group.count, free.size())]);
    is_taken[group.nodes->back()] = true;
  }
}

}  // namespace

std::size_t usual_dram_controllers(const Config& config) {
  if (!config.dram) return 0;
  const std::size_t channels = config.dram->channels;
  const double needed = 2 * config.dram->peak_gb_s() / config.fabric.port_gb_s();
  std::size_t count = 1;
  while (count < channels && (channels % count != 0 || static_cast<double>(count) < needed))
    ++count;
  return count;
}

void spread_over(const noc::Grid& grid, NodeGroup cores, const std::vector<NodeGroup>& others) {
  std::vector<bool> is_taken(grid.size());
  const auto take = [&](NodeGroup group) {
    for (const noc::NodeId node : *group.nodes) is_taken[node] = true;
  };
  const std::size_t columns = grid.rows() > 1 ? rectangle_for(grid, cores.count) : 0;
  if (cores.nodes->empty() && columns != 0) {
    for (std::size_t core = 0; core < cores.count; ++core) {
      cores.nodes->push_back(
          grid.node_at(middle_of_part(core % columns, columns, grid.columns()),
                       middle_of_part(core / columns, cores.count / columns, grid.rows())));
    }
  }
  take(cores);
  std::ranges::for_each(others, take);
  if (cores.nodes->empty()) spread_over_free(cores, is_taken);
  for (const NodeGroup group : others) {
    if (group.nodes->empty()) spread_over_free(group, is_taken);
  }
}

}  // namespace millrace
