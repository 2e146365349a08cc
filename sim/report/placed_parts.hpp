#pragma once

#include <string>
#include <vector>

#include "sim/machine/config.hpp"

namespace millrace {

// The endpoints of one kind on a network on chip.
struct PlacedPart {
  std::string title;  // This names them all.
  std::string name;   // This names one of them, in the little room of a node's box.
  NodeMap::Nodes nodes;
};

inline std::vector<PlacedPart> placed_parts(const Config& config) {
  const NodeMap& map = config.nodes;
  std::vector<PlacedPart> parts{{"cores", "core", map.cores}};
  for (std::size_t i = 0; i < config.shared_memories.size(); ++i) {
    const std::string& name = config.shared_memories[i].name;
    parts.push_back({name, name, map.shared_memories[i]});
  }
  parts.insert(parts.end(), {{"dram", "dram", map.dram},
                             {"system dma", "dma", map.system_dmas},
                             {"pcie", "pcie", map.pcie},
                             {"links", "link", map.links}});
  return parts;
}

}  // namespace millrace
