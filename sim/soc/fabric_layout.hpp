#pragma once

#include "models/fabric/fabric.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// What a machine's fabric joins, and for a network, on which nodes.
FabricLayout fabric_layout(const Config& config, const Topology& topology);

}  // namespace millrace
