#include "models/fabric/noc/delivery_causes.hpp"

#include <algorithm>

#include "models/fabric/fabric_causes.hpp"

namespace millrace::noc {

void record(const Delivery& delivery, const Network& network, Clock clock,
            LatencyBreakdown& breakdown) {
  const double period = clock.period_ps();
  const auto time_of = [period](Cycle cycles) { return static_cast<double>(cycles) * period; };
  const Cycle route = network.route_cycles(delivery.hops);
  const Cycle alone = route + network.ways_in_and_out() + delivery.flits - 1;
  const Cycle late = delivery.arrived - delivery.created - alone;

  // The pieces of a packet wait side by side, so their waits can add up to more than it was late.
  const Cycle waits = delivery.port_wait + delivery.link_wait;
  if (waits != 0) {
    const double share = time_of(std::min(late, waits)) / time_of(waits);
    const Time since = clock.time_of(Cycles{delivery.backlog_since});
    breakdown.queue(cause::fabric_bandwidth, time_of(delivery.port_wait) * share, since);
    breakdown.queue(cause::fabric_congestion, time_of(delivery.link_wait) * share, since);
  }
  // A packet that buffers are too short for keeps its links for longer.
  const Cycle held = delivery.flits + std::min(late, network.stalls_of(delivery.flits));
  const double ordinary = ordinary_cycles.real() * period;
  breakdown.serve(cause::fabric_bandwidth, time_of(held));
  breakdown.travel(cause::fabric_hops, time_of(route - 1), ordinary);
  breakdown.travel(cause::fabric_latency, time_of(network.ways_in_and_out()), ordinary);
}

}  // namespace millrace::noc
