#include "sim/study/bench/bench.hpp"

#include <algorithm>
#include <cstring>

#include "sim/frontend/trace/trace_reader.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/process/children.hpp"
#include "sim/study/bench/bench_kit.hpp"
#include "sim/study/run.hpp"

namespace millrace {
namespace {

constexpr auto benchmarks = std::to_array<std::pair<const char*, void (*)(BenchKit&)>>({
    {"idle-latency", bench_idle_latency},
    {"peak", bench_peak},
    {"working-set", bench_working_set},
    {"loaded-latency", bench_loaded_latency},
    {"transfer-size", bench_transfer_size},
    {"stride", bench_stride},
    {"alignment", bench_alignment},
    {"bank-conflicts", bench_bank_conflicts},
    {"row-conflicts", bench_row_conflicts},
    {"gather", bench_gather},
    {"scatter", bench_scatter},
    {"scaling", bench_scaling},
    {"neighbours", bench_neighbours},
    {"l1-contention", bench_l1_contention},
    {"pcie", bench_pcie},
    {"network-distance", bench_network_distance},
    {"network-load", bench_network_load},
    {"all-to-all", bench_all_to_all},
    {"hot-spot", bench_hot_spot},
    {"multicast", bench_multicast},
    {"everything", bench_everything},
});

bool selects(const std::string& name, const BenchPoint& point) {
  return (point.id() + "/").starts_with(name + "/");
}

// Lists the names to suggest for an unknown one: the points of its benchmark, or else the
// benchmarks.
std::vector<std::string> names_like(const std::string& name,
                                    const std::vector<BenchPoint>& points) {
  const std::string benchmark = name.substr(0, name.find('/'));
  std::vector<std::string> ids;
  std::vector<std::string> names;
  for (const BenchPoint& point : points) {
    if (point.benchmark == benchmark) ids.push_back(point.id());
    if (names.empty() || names.back() != point.benchmark) names.push_back(point.benchmark);
  }
  return ids.empty() ? names : ids;
}

const MemoryResult& memory_of(const BenchPoint& point, const Result& result) {
  return *std::ranges::find_if(result.memories, [&](const MemoryResult& memory) {
    return memory.kind == point.memory_kind && memory.index == point.memory_index;
  });
}

// Picks the traffic whose latency a point reports if no core makes accesses of its own.
const TrafficResult& observer_of(const BenchPoint& point, const Result& result) {
  if (point.memory_kind == MemoryKind::host)
    return std::ranges::find(result.links, LinkKind::host, &LinkResult::kind)->traffic;
  if (point.counts == BenchPoint::Counts::all_traffic) return memory_of(point, result).traffic;
  const auto bytes = [](const RequesterResult& requester) { return requester.traffic.bytes(); };
  return std::ranges::max_element(result.requesters, {}, bytes)->traffic;
}

// A point reports the latency of reads, unless the memory is mostly written.
FlowResult latency_of(const BenchPoint& point, const Result& result) {
  Traffic own;
  for (const OperationResult& op : result.ops) {
    if (op.name == "probe") return summarise(op.accesses->reads);
    if (op.accesses) own.merge(*op.accesses);
  }
  if (own.bytes() != Bytes{}) return summarise(own.reads.bytes != Bytes{} ? own.reads : own.writes);

  const TrafficResult& served = memory_of(point, result).traffic;
  const TrafficResult& traffic = observer_of(point, result);
  if (point.counts == BenchPoint::Counts::sent) return traffic.writes;
  return served.writes.bytes > served.reads.bytes * 2 ? traffic.writes : traffic.reads;
}

// The run's own critical path would not do, since it includes the warming of a cache.
std::optional<Cause> limit_of(const Result& result) {
  const auto last = std::ranges::max_element(result.ops, {}, [](const OperationResult& op) {
    return std::pair(op.name == "probe", op.end);
  });
  const std::optional<SocPart> part = bottleneck_of(last->path.by_part(last->duration()));
  return part ? std::optional(last->path.main_cause(*part)) : std::nullopt;
}

BenchFigures measure(const BenchPoint& point, const Result& result) {
  Time start = Time::max();
  Time shortest = Time::max();
  Time longest;
  Time probe_end;
  Time first_end = Time::max();
  Bytes bytes;
  for (const OperationResult& op : result.ops) {
    if (op.name == "warm") continue;
    start = std::min(start, op.start);
    bytes += op.bytes;
    if (op.name == "probe") {
      probe_end = op.end;
      continue;
    }
    first_end = std::min(first_end, op.end);
    shortest = std::min(shortest, op.duration());
    longest = std::max(longest, op.duration());
  }
  if (probe_end > first_end) throw SimulationError("the load ended before the probe did");
  if (point.counts == BenchPoint::Counts::both_ends) bytes = bytes * 2;
  if (point.counts == BenchPoint::Counts::all_traffic) {
    bytes = memory_of(point, result).data_path_bytes;
  }
  const FlowResult latency = latency_of(point, result);
  return {to_ns(result.time - start),
          gb_per_s(bytes, result.time - start),
          latency.mean_ns,
          to_ns(latency.p99),
          longest == Time{} ? 1 : shortest.real() / longest.real(),
          limit_of(result)};
}

}  // namespace

std::vector<BenchPoint> bench_points(const Config& config, const std::vector<std::string>& names) {
  BenchKit kit(config);
  for (const auto& [name, add_points] : benchmarks) {
    kit.benchmark = name;
    add_points(kit);
  }
  for (const std::string& name : names) {
    if (std::ranges::none_of(kit.points, std::bind_front(selects, name))) {
      throw InputError("NAME", "on this machine, " +
                                   unknown_name("benchmark", name, names_like(name, kit.points)));
    }
  }
  std::erase_if(kit.points, [&names](const BenchPoint& point) {
    return !names.empty() && std::ranges::none_of(names, [&](const std::string& name) {
      return selects(name, point);
    });
  });
  return std::move(kit.points);
}

std::vector<BenchResult> run_bench(const Config& config, const std::vector<BenchPoint>& points,
                                   std::size_t at_once) {
  const auto run_point = [&](std::size_t index) {
    const BenchPoint& point = points[index];
    TraceReader workload(TextFile("its trace", point.trace), false, {});
    const BenchFigures figures = measure(point, run(config, workload));
    return std::string(reinterpret_cast<const char*>(&figures), sizeof figures);
  };
  std::vector<BenchResult> results;
  for (const BenchPoint& point : points) results.push_back({point});
  run_in_children(points.size(), run_point, {.at_once = at_once},
                  [&results](std::size_t index, const ChildOutcome& outcome) {
                    if (outcome.succeeded) {
                      std::memcpy(&results[index].figures.emplace(), outcome.output.data(),
                                  sizeof(BenchFigures));
                    } else {
                      results[index].failure = outcome.output;
                    }
                  });
  return results;
}

}  // namespace millrace
