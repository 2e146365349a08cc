#include "sim/machine/network/read_fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "models/dram/dram_params.hpp"
#include "sim/machine/unit.hpp"

namespace millrace {
namespace {

// One list of `nodes`, and the endpoints that it is about.
struct NodeList {
  std::optional<Node> given;
  NodeGroup group;
  // A list of slices or controllers decides how many there are, up to this number. Any other has
  // 0 here, and needs a node for each endpoint; further ones are ignored.
  std::size_t most = 0;
  std::vector<std::array<std::uint64_t, 2>> places;
};

void read_places(NodeList& list, const NetworkParams& network) {
  if (!list.given) return;
  for (const Node& item : list.given->items()) {
    if (!item.is_list() || item.size() != 2) item.expected("a node as [x, y], in a list of nodes");
    const auto coordinate = [&](std::size_t index, std::uint64_t side) {
      return whole_number(item.item(index), item.item(index).number(), 0,
                          (side != 0 ? side : 4096) - 1);
    };
    list.places.push_back({coordinate(0, network.columns), coordinate(1, network.rows)});
  }
  const std::size_t listed = list.places.size();
  if (list.most != 0) {
    if (listed == 0 || listed > list.most)
      list.given->fail(fmt::format("got {} nodes; expected from 1 to {}", listed, list.most));
    list.group.count = listed;
  } else if (listed < list.group.count) {
    list.given->fail(
        fmt::format("got {} nodes, but the machine has {} of these; list them all, or set this key "
                    "to null to have them placed",
                    listed, list.group.count));
  }
  list.places.resize(list.group.count);
}

// The cores come first.
std::vector<NodeList> lists_of(const Node& nodes, Config& config) {
  constexpr std::size_t most_slices = 1024;
  nodes.allow_only({"cores", "dram", "l2", "dma", "pcie", "interconnect", "memories"});
  const Node memories = block_of(nodes, "memories");
  NodeMap& map = config.nodes;
  map.shared_memories.resize(config.shared_memories.size());
  std::vector<NodeList> lists{{nodes.find("cores"), {&map.cores, config.cores.size()}},
                              {nodes.find("dram"),
                               {&map.dram, usual_dram_controllers(config)},
                               config.dram ? config.dram->channels : 0}};
  Keys names;
  for (std::size_t i = 0; i < config.shared_memories.size(); ++i) {
    const SharedMemoryParams& memory = config.shared_memories[i];
    if (!memory.is_l2) names.push_back(memory.name);
    lists.push_back({(memory.is_l2 ? nodes : memories).find(memory.name),
                     {&map.shared_memories[i], memory.ports},
                     most_slices});
  }
  memories.allow_only(names);
  lists.push_back({nodes.find("dma"), {&map.system_dmas, config.system_dma.count}});
  lists.push_back({nodes.find("pcie"), {&map.pcie, config.host_side ? 1U : 0U}});
  lists.push_back({nodes.find("interconnect"), {&map.links, link_engine_count(config) / 2}});
  return lists;
}

// A side that the config leaves open is also long enough for every listed node.
noc::Grid grid_for(const std::vector<NodeList>& lists, FabricParams& fabric) {
  std::size_t endpoints = 0;
  for (const NodeList& list : lists) endpoints += list.group.count;
  const noc::Grid smallest(fabric, endpoints);
  NetworkParams& network = fabric.network;
  network.columns = smallest.columns();
  network.rows = smallest.rows();
  for (const NodeList& list : lists) {
    for (const auto [x, y] : list.places) {
      network.columns = std::max(network.columns, x + 1);
      network.rows = std::max(network.rows, y + 1);
    }
  }
  return {fabric, endpoints};
}

}  // namespace

// A crossbar records only those of a network's keys that were given, which it ignores.
FabricParams read_fabric(const Node& block, Clock clock, BlockReader& reader) {
  FabricParams fabric{.clock = clock};
  const Parameters common = fabric.parameters();
  const Parameters of_network = fabric.network.parameters();
  const auto nodes_and = [](const Parameters& parameters) {
    Keys keys{"nodes"};
    for (const Parameter& parameter : parameters) keys.push_back(parameter.key);
    return keys;
  };
  reader.read(block, common, nodes_and(of_network));
  if (fabric.is_network()) {
    reader.read(block, of_network, nodes_and(common));
  } else {
    reader.refine(block, of_network, nodes_and(common));
  }
  check(block, fabric);
  if (fabric.kind == FabricKind::ring) fabric.network.rows = 1;
  return fabric;
}

void read_nodes(const Node& block, Config& config, BlockReader& reader) {
  if (const std::optional<Node> given = block.find("nodes")) reader.keep(*given);
  std::vector<NodeList> lists = lists_of(block_of(block, "nodes"), config);
  if (!config.fabric.is_network()) return;
  for (NodeList& list : lists) read_places(list, config.fabric.network);
  try {
    const noc::Grid grid = grid_for(lists, config.fabric);
    std::vector<NodeGroup> others;
    for (const NodeList& list : lists) {
      for (const auto [x, y] : list.places) list.group.nodes->push_back(grid.node_at(x, y));
      if (&list != &lists.front()) others.push_back(list.group);
    }
    spread_over(grid, lists.front().group, others);
  } catch (const ParameterError& error) {
    block.fail_at(error.key(), error.what());
  }
  for (std::size_t i = 0; i < config.shared_memories.size(); ++i)
    config.shared_memories[i].ports = config.nodes.shared_memories[i].size();
}

}  // namespace millrace
