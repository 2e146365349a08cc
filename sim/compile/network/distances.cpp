#include "sim/compile/network/distances.hpp"

#include <algorithm>

#include "sim/ir/shards.hpp"

namespace millrace {

NetworkDistances::NetworkDistances(const Config& config, const Topology& topology)
    : config_(config),
      topology_(topology),
      cores_in_a_row_(config.cores.size()),
      entries_(topology.memories().size()) {
  if (!topology.grid()) return;
  const auto row_of = [&](noc::NodeId node) { return topology.grid()->coordinate(node, 1); };
  const NodeMap::Nodes& nodes = config.nodes.cores;
  const auto is_in_first_row = [&](noc::NodeId node) { return row_of(node) == row_of(nodes[0]); };
  cores_in_a_row_ = std::ranges::find_if_not(nodes, is_in_first_row) - nodes.begin();
}

const NetworkDistances::Entry& NetworkDistances::entry_for(MemoryId memory) const {
  Entry& entry = entries_[memory];
  if (!entry.ns.empty()) return entry;
  const Time in_and_out = to_time(config_.fabric.latency, config_.fabric.clock) * 2;
  const std::size_t cores = config_.cores.size();
  for (std::size_t core = 0; core < cores; ++core) {
    const Time trip = topology_.round_trip(Unit::dma_of(core), memory);
    entry.ns.push_back(memory == topology_.memories().l1_of(core) ? 0 : to_ns(trip));
    entry.on_the_way += Time{(trip - in_and_out).count() / cores};
  }
  return entry;
}

void NetworkDistances::add_cost_of(const View& view, std::vector<double>& totals) const {
  // A few shards, evenly spaced, stand for many.
  constexpr std::size_t most_samples = 7;
  const std::size_t shards = view.is_sharded() ? view.layout()->shards->parts().size() : 1;
  const std::size_t samples = std::min(shards, most_samples);
  const double bytes = view.bytes().real() / static_cast<double>(samples);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::vector<double>& ns = to(view.memory() + (2 * sample + 1) * shards / (2 * samples));
    for (std::size_t core = 0; core < totals.size(); ++core) totals[core] += bytes * ns[core];
  }
}

}  // namespace millrace
