#pragma once

#include "sim/compile/passes/pass.hpp"
#include "sim/frontend/trace/trace_writer.hpp"
#include "sim/ir/workload.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// Writes the program as it is after the stage at this place in stage_names(), which is not the
// last.
void write_after_stage(std::size_t stage, const Config& config, const Topology& topology,
                       Workload& workload, TraceWriter& writer);

}  // namespace millrace
