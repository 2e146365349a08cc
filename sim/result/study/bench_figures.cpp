#include "sim/result/study/bench_figures.hpp"

namespace millrace {
namespace {

// A point that failed has null for what it would have measured.
auto figure_of(double BenchFigures::* field) {
  return [field](const BenchResult& bench) {
    return bench.figures ? Json((*bench.figures).*field) : Json();
  };
}

auto limit_as(std::string_view (*name_of)(Cause)) {
  return [name_of](const BenchResult& bench) {
    return bench.figures && bench.figures->limit ? Json(name_of(*bench.figures->limit)) : Json();
  };
}

}  // namespace

const FigureTable<BenchResult>& bench_figures() {
  static const FigureTable<BenchResult> table({
      {"name",
       "",
       "The benchmark: the first part of the point's id.",
       [](const BenchResult& bench) { return bench.point.benchmark; },
       {KeyKind::text}},
      {"memory",
       "",
       "The memory under test: the second part.",
       [](const BenchResult& bench) { return bench.point.memory; },
       {KeyKind::text}},
      {"point",
       "",
       "What sets it apart from the benchmark's other points: the third part.",
       [](const BenchResult& bench) { return bench.point.label; },
       {KeyKind::text}},
      {"bandwidth_gb_s", "GB/s",
       "Bytes that the operations moved, over `time_ns`. A copy within a memory counts both "
       "ends. `bank-conflicts`, `scatter`, `l1-contention` and `everything` count all that "
       "crossed the memory's data path.",
       figure_of(&BenchFigures::bandwidth_gb_s)},
      {"peak_gb_s", "GB/s",
       "Of the memory: one core's for `l1` (all cores' in `everything`), and the link's for "
       "`host` (twice that both ways).",
       [](const BenchResult& bench) { return bench.point.peak_gb_s; }},
      {"latency_ns", "ns",
       "The mean from issue to response: of the chase if there is one, else of the cores' "
       "accesses, else of the DMA engine's packets. In `scatter`, `l1-contention` and "
       "`everything`, as the memory saw it. Of reads, unless the point only writes.",
       figure_of(&BenchFigures::latency_ns)},
      {"p99_latency_ns", "ns", "The 99th percentile of the same latencies.",
       figure_of(&BenchFigures::p99_latency_ns)},
      {"time_ns", "ns", "Of the measured operations.", figure_of(&BenchFigures::time_ns)},
      {"fairness", "ratio", "The time of the shortest operation over that of the longest.",
       figure_of(&BenchFigures::fairness)},
      {"status",
       "",
       "`ok` or `failed`.",
       [](const BenchResult& bench) { return bench.figures ? "ok" : "failed"; },
       {KeyKind::text}},
      {"reason", "", "Why it failed.", &BenchResult::failure, {KeyKind::text}},
      {"bottleneck",
       "",
       "What limited it: the part with the most of the critical path of the chase if there is one, "
       "else of the operation that ended last.",
       limit_as([](Cause cause) { return info(info(cause).part).name; }),
       {KeyKind::text}},
      {"bottleneck_cause",
       "",
       "That part's largest cause.",
       limit_as([](Cause cause) { return info(cause).name; }),
       {KeyKind::text}},
  });
  return table;
}

}  // namespace millrace
