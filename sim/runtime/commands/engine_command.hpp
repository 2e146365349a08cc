#pragma once

#include "models/core/core_params.hpp"
#include "sim/ir/action.hpp"

namespace millrace {

// What a tile that costs `cost` moves through each of its engine's own ports, which lead to
// `ports`.
PortLoads port_loads(const Action& tile, const EngineCost& cost,
                     const std::vector<MemoryId>& ports);

}  // namespace millrace
