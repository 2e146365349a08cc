#pragma once

#include "models/fabric/noc/network.hpp"
#include "models/kit/stats/latency_breakdown.hpp"

namespace millrace::noc {

// Adds the way of a packet through a network to a breakdown of its latency.
void record(const Delivery& delivery, const Network& network, Clock clock,
            LatencyBreakdown& breakdown);

}  // namespace millrace::noc
