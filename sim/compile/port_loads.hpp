#pragma once

#include "models/core/core_params.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// What a tile that costs `cost` moves through each of its engine's own ports.
PortLoads port_loads(const Operation& tile, const EngineCost& cost, const EnginePorts& ports,
                     const MemoryMap& memories);

}  // namespace millrace
