#pragma once

#include "sim/frontend/packet_trace.hpp"
#include "sim/result/result.hpp"
#include "sim/runtime/run_options.hpp"

namespace millrace {

// Offers a trace's packets straight to the machine's networks. This needs no kernel.
Result run_packets(const Config& config, PacketTrace& trace, const RunOptions& options);

}  // namespace millrace
