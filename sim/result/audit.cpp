#include "sim/result/audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/result/network/network_result.hpp"

namespace millrace {
namespace {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (holds) return;
  throw SimulationError("the result is inconsistent, which is a fault in millrace: " +
                        fmt::format(message, std::forward<Arguments>(arguments)...));
}

void audit_requests(const std::string& name, const TrafficResult& traffic) {
  for (const FlowResult& flow : {traffic.reads, traffic.writes}) {
    require(flow.issued == flow.completed, "{} completed {} of {} requests", name, flow.completed,
            flow.issued);
  }
}

void audit_bandwidth(const std::string& name, Bytes bytes, Time time, double peak_gb_s) {
  constexpr double rounding = 1 + 1e-9;
  require(bytes.real() <= peak_gb_s * to_ns(time) * rounding,
          "{} moved {} B in {} ns, above its peak of {} GB/s", name, bytes.count(), to_ns(time),
          peak_gb_s);
}

void audit_requester(const RequesterResult& requester, Time total) {
  audit_requests(requester.name, requester.traffic);
  const auto [busy, stalled, idle] = requester.time;
  // A share that was found by subtraction could wrap around and still add up, so each is bounded.
  require(std::max({busy, stalled, idle}) <= total && busy + stalled + idle == total,
          "{} was busy {}, stalled {} and idle {} of {} ns", requester.name, to_ns(busy),
          to_ns(stalled), to_ns(idle), to_ns(total));
  const Bytes data_read = requester.traffic.reads.bytes - requester.index_bytes;
  require(!requester.is_dma() || data_read == requester.traffic.writes.bytes,
          "{} read {} B of data but wrote {} B", requester.name, data_read.count(),
          requester.traffic.writes.bytes.count());
}

// Checks that all of DRAM's traffic is the cache's, and that no dirty line is lost.
void audit_cache(const CacheStats& cache, const TrafficResult& dram) {
  require(cache.read_from_memory() == dram.reads.bytes,
          "the cache fetched {} B, and dram read {} B", cache.read_from_memory().count(),
          dram.reads.bytes.count());
  require(cache.written_to_memory() == dram.writes.bytes,
          "the cache wrote out {} B, and dram took {} B", cache.written_to_memory().count(),
          dram.writes.bytes.count());
  require(cache.dirtied == cache.write_backs + cache.dirty_lines,
          "the cache dirtied {} lines, wrote back {} and holds {}", cache.dirtied,
          cache.write_backs, cache.dirty_lines);
}

void audit_conservation(const Result& result) {
  for (const auto flow : {&TrafficResult::reads, &TrafficResult::writes}) {
    Bytes requested;
    Bytes served;
    if (const std::optional<CacheStats>& cache = result.cache) {
      requested =
          flow == &TrafficResult::reads ? cache->read_from_memory() : cache->written_to_memory();
    }
    for (const RequesterResult& each : result.requesters) {
      requested += (each.traffic.*flow).bytes;
      if (flow == &TrafficResult::writes) requested += each.multicast_bytes();
    }
    for (const MemoryResult& each : result.memories) served += (each.traffic.*flow).bytes;
    for (const LinkResult& each : result.links) {
      if (each.kind == LinkKind::chips) served += (each.traffic.*flow).bytes;
    }
    require(requested == served, "requesters asked for {} B, and memories served {} B",
            requested.count(), served.count());
  }
  Bytes owed;
  Bytes moved;
  for (const OperationResult& op : result.ops) {
    owed += op.bytes + op.relayed;
    if (op.accesses) moved += op.accesses->bytes();
  }
  for (const RequesterResult& each : result.requesters) {
    if (each.is_dma()) moved += each.traffic.writes.bytes;
  }
  require(owed == moved, "the operations name {} B, and cores and DMA engines moved {} B",
          owed.count(), moved.count());
}

// Fast-forward scales each link's counts by themselves, so only a run in full adds up.
void audit_network(const NetworkResult& network, const Result& result) {
  if (result.left_out != Time{}) return;
  std::uint64_t sent = 0;
  std::uint64_t arrived = 0;
  for (const NetworkLinkResult& link : network.links) {
    require(network.clock.time_of(Cycles{link.flits}) <= result.time,
            "the link {} carried {} flits in {} ns", name_of(link), link.flits, to_ns(result.time));
    if (link.port == noc::Port::injection) sent += link.flits;
    if (link.port == noc::Port::ejection) arrived += link.flits;
  }
  const bool has_copies = std::ranges::any_of(
      result.requesters, [](const RequesterResult& each) { return each.multicast_bytes() != 0_B; });
  require(has_copies ? arrived >= sent : arrived == sent,
          "{} flits entered the network, and {} left it", sent, arrived);
}

void audit_operation(const OperationResult& op, Time total) {
  require(op.end <= total, "{} '{}' ended at {} of {} ns", op.op, op.name, to_ns(op.end),
          to_ns(total));
  require(adds_up_to(op.path.total(), op.duration()),
          "the critical path of {} '{}' has {} of {} ns", op.op, op.name, op.path.total() / 1e3,
          to_ns(op.duration()));
}

}  // namespace

void audit(const Result& result) {
  for (const MemoryResult& memory : result.memories) {
    audit_requests(memory.name, memory.traffic);
    audit_bandwidth(memory.name, memory.data_path_bytes, result.time, memory.peak_gb_s);
    if (result.cache && memory.kind == MemoryKind::dram) audit_cache(*result.cache, memory.traffic);
  }
  for (const LinkResult& link : result.links) {
    audit_requests(link.name, link.traffic);
    audit_bandwidth(link.name, std::max(link.traffic.reads.bytes, link.traffic.writes.bytes),
                    result.time, link.peak_gb_s);
  }
  for (const RequesterResult& requester : result.requesters)
    audit_requester(requester, result.time);
  if (result.network) audit_network(*result.network, result);
  audit_conservation(result);
  for (const OperationResult& op : result.ops) audit_operation(op, result.time);
}

}  // namespace millrace
