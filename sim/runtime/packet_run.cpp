#include "sim/runtime/packet_run.hpp"

#include <deque>

#include "models/fabric/noc/delivery_causes.hpp"
#include "sim/io/errors.hpp"
#include "sim/result/audit.hpp"
#include "sim/result/network/network_result.hpp"
#include "sim/runtime/energy.hpp"
#include "sim/runtime/kernel.hpp"
#include "sim/soc/recorder.hpp"

namespace millrace {
namespace {

void check_packet_run(const Config& config, const RunOptions& options) {
  if (!config.fabric.is_network()) {
    throw InputError(config.name,
                     "a list of packets needs a network on chip, and this fabric is a crossbar; "
                     "set fabric.kind to mesh, torus or ring");
  }
  if (options.verify) throw InputError("--verify", "a list of packets has no data to verify");
}

// The run ends with its last packet, which first waited to be created.
CriticalPath path_through(const noc::Delivery& last, const noc::Network& network, Clock clock) {
  const Time created = clock.time_of(Cycles{last.created});
  const Time end = clock.time_of(Cycles{last.arrived});
  LatencyBreakdown breakdown;
  breakdown.begin(created);
  noc::record(last, network, clock, breakdown);
  TimeByCause waits;
  waits.add(cause::pacing, created.real());
  breakdown.apportion(waits, (end - created).real(), end);
  return {waits, end};
}

}  // namespace

Result run_packets(const Config& config, PacketTrace& trace, const RunOptions& options) {
  constexpr std::uint64_t packets_between_reports = 1U << 18U;
  constexpr Time latest_packet = Time{picoseconds_per_second} * 86'400 * 99;
  check_packet_run(config, options);
  const FabricParams& fabric = config.fabric;
  const Clock clock = fabric.clock;
  const noc::Grid grid(fabric, 1);
  const std::deque<PacketTrace::Row> rows = trace.read_rows(grid.size(), fabric.network_count());
  if (Cycles{rows.back().cycle} > clock.edge_from(latest_packet))
    throw InputError(trace.info().name, "its last packet comes after the limit of 99 days");

  noc::NetworkStats stats;
  noc::Delivery last{};
  std::size_t arrived = 0;
  const auto take = [&](const noc::Delivery& delivery) {
    ++arrived;
    if (trace.measures(delivery.created))
      stats.packet_latency.add(clock.time_of(Cycles{delivery.arrived - delivery.created}));
    if (delivery.arrived >= last.arrived) last = delivery;
  };
  std::deque<noc::Network> networks;
  for (const std::string& routing : fabric.network.routings)
    networks.emplace_back(fabric, grid, noc::Routing(routing), noc::Network::Handlers{take});

  Bytes bytes;
  std::size_t sent = 0;
  for (const auto& [cycle, source, destination, flits, number] : rows) {
    if (cycle != 0) networks[number].run_until(cycle - 1);
    networks[number].send({.source = source,
                           .destination = destination,
                           .flits = flits,
                           .bytes = flits * fabric.width.count()},
                          cycle);
    bytes += fabric.width * flits;
    if (++sent % packets_between_reports == 0 && options.on_progress)
      options.on_progress(static_cast<double>(sent) / static_cast<double>(rows.size()),
                          clock.time_of(Cycles{cycle}));
  }
  for (noc::Network& network : networks) {
    network.run_until(noc::never);
    network.append_stats(stats.links);
  }
  if (arrived != rows.size())
    throw SimulationError("the network stalled with " + std::to_string(rows.size() - arrived) +
                          " packets in it");

  const Time end = clock.time_of(Cycles{last.arrived});
  if (options.recorder != nullptr) {
    options.recorder->watch({});
    options.recorder->finish(end);
  }
  Result result = empty_result(config, trace.info(), end);
  result.network = summarise(fabric, stats);
  result.critical_path = path_through(last, networks.front(), clock);
  result.energy = energy_of_traffic(config, result);
  result.energy.fabric += config.energy.fabric_pj_per_byte * bytes.real();
  audit(result);
  return result;
}

}  // namespace millrace
