#pragma once

#include "models/core/core_params.hpp"
#include "sim/ir/task.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// A tile as its engine takes it.
struct EngineCommand {
  Work work;
  EngineCost cost;
  PortLoads ported;  // It moves this through each of the engine's own ports.
};

EngineCommand engine_command_of(const Task& tile, const Config& config, const Topology& topology);

}  // namespace millrace
