#include "sim/compile/network/network_selector.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

namespace millrace {
namespace {

// Adds the links of a route, which are numbered by node and then by Port.
void append_route(const noc::Grid& grid, const noc::Routing& routing, noc::NodeId from,
                  noc::NodeId to, std::vector<std::size_t>& links) {
  const auto take = [&](noc::Port port) {
    links.push_back(from * noc::port_count + static_cast<std::size_t>(port));
    from = grid.neighbour(from, port);
  };
  const noc::Grid::Steps steps = grid.steps(routing, from, to);
  take(noc::Port::injection);
  for (const std::size_t dimension : {routing.first, 1 - routing.first}) {
    for (int left = std::abs(steps[dimension]); left > 0; --left)
      take(noc::port_along(dimension, steps[dimension]));
  }
  take(noc::Port::ejection);
}

}  // namespace

NetworkSelector::NetworkSelector(const Config& config, const Topology& topology)
    : config_(config), topology_(topology) {
  if (!topology.grid()) return;
  for (const std::string& text : config.fabric.network.routings) routings_.emplace_back(text);
}

void NetworkSelector::assign(std::deque<Task>& tasks) const {
  if (routings_.size() < 2) return;
  for (Task& task : tasks) {
    if (task.action.moves_data() && task.unit.is_dma())
      task.action.network = choose(task.action, task.unit);
  }
}

std::size_t NetworkSelector::choose(const Action& move, Unit dma) const {
  if (!dma.core()) return dma.index % routings_.size();
  if (move.is_multicast()) return for_multicast(move, dma);
  const View& from = move.inputs[0];
  const View& to = move.output;
  if (from.is_in_l1() && to.is_in_l1())
    return between(topology_.nodes_of(from.memory())[0], topology_.nodes_of(to.memory())[0]);
  const bool writes = from.is_in_l1();
  const MemoryId memory = writes ? to.memory() : from.memory();
  return spread_for(memory, writes).networks[dma.index];
}

// The trees of a row and of a column meet where they cross, so each kind has networks of its own.
// Where it can, a tree takes one whose routes end along it: the senders' reads then keep to their
// own rows or columns.
std::vector<std::size_t> NetworkSelector::networks_along(std::size_t dimension) const {
  if (routings_.size() == 1) return {0};
  const bool has_both_orders = std::ranges::any_of(
      routings_, [this](const noc::Routing& each) { return each.first != routings_[0].first; });
  std::vector<std::size_t> networks;
  for (std::size_t network = 0; network < routings_.size(); ++network) {
    if (has_both_orders ? routings_[network].first != dimension : network % 2 == dimension)
      networks.push_back(network);
  }
  return networks;
}

double NetworkSelector::gb_s_for_trees(MemoryId memory, std::size_t dimension) const {
  double sum = 0;
  for (const std::size_t network : networks_along(dimension))
    sum += spread_for(memory, false).gb_s_alone[network];
  return sum;
}

std::size_t NetworkSelector::for_multicast(const Action& copy, Unit dma) const {
  std::array<std::set<int>, 2> places;
  copy.for_each_output([&](const View& view) {
    const noc::NodeId node = topology_.nodes_of(view.memory())[0];
    for (const std::size_t dimension : {0, 1})
      places[dimension].insert(topology_.grid()->coordinate(node, dimension));
  });
  const auto networks = networks_along(places[0].size() >= places[1].size() ? 0 : 1);
  return networks[dma.index % networks.size()];
}

// Of the networks with the fewest hops, different pairs of nodes take different ones.
std::size_t NetworkSelector::between(noc::NodeId from, noc::NodeId to) const {
  std::size_t best = (from + to) % routings_.size();
  for (std::size_t network = 0; network < routings_.size(); ++network) {
    if (topology_.hops(from, to, network) < topology_.hops(from, to, best)) best = network;
  }
  return best;
}

// One core after another takes the network where its data adds least to the sum of the squares of
// the links' loads. That counts both the hops and the crowding.
const NetworkSelector::Spread& NetworkSelector::spread_for(MemoryId memory, bool writes) const {
  Spread& spread = spreads_[{memory, writes}];
  if (!spread.networks.empty()) return spread;
  const noc::Grid& grid = *topology_.grid();
  const NodeMap::Nodes sites = topology_.nodes_of(memory);
  std::vector loads(routings_.size(), std::vector<std::uint64_t>(grid.size() * noc::port_count));
  auto loads_alone = loads;
  for (const noc::NodeId core : config_.nodes.cores) {
    std::vector<std::vector<std::size_t>> links(routings_.size());
    std::vector<std::uint64_t> growth(routings_.size());
    for (std::size_t network = 0; network < routings_.size(); ++network) {
      for (const noc::NodeId site : sites) {
        append_route(grid, routings_[network], writes ? core : site, writes ? site : core,
                     links[network]);
      }
      for (const std::size_t link : links[network])
        growth[network] += 2 * loads[network][link]++ + 1;
      for (const std::size_t link : links[network]) {
        --loads[network][link];
        ++loads_alone[network][link];
      }
    }
    const std::size_t best =
        spread.networks.emplace_back(std::ranges::min_element(growth) - growth.begin());
    for (const std::size_t link : links[best]) ++loads[best][link];
  }
  const double all =
      config_.fabric.port_gb_s() * static_cast<double>(sites.size() * config_.cores.size());
  std::uint64_t busiest = 0;
  for (std::size_t network = 0; network < routings_.size(); ++network) {
    busiest = std::max(busiest, std::ranges::max(loads[network]));
    spread.gb_s_alone.push_back(all / static_cast<double>(std::ranges::max(loads_alone[network])));
  }
  spread.gb_s = all / static_cast<double>(busiest);
  return spread;
}

}  // namespace millrace
