#pragma once

#include "sim/frontend/trace/trace_writer.hpp"
#include "sim/ir/workload.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// The stages of the compiler, in order: `read`, each pass, `schedule` and `lower`.
std::vector<std::string_view> stage_names();

// Writes the program as it is after the stage at this place in that list, which is not the last.
void write_after_stage(std::size_t stage, const Config& config, const Topology& topology,
                       Workload& workload, TraceWriter& writer);

}  // namespace millrace
