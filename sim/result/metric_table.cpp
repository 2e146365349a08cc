// docs/reference/metrics.md and the HTML reports take their units and definitions from here.
#include "sim/result/metrics.hpp"
#include "sim/result/verdict_keys.hpp"

namespace millrace {
namespace {

MetricGroup run_metrics() {
  return {
      "run",
      "The run",
      "The top level of `result.json`.",
      {
          {"version", "", "Of the format."},
          {"program", "", "The program that wrote the file, and its version."},
          {"workload.name", "", "The workload's name."},
          {"workload.params.*", "", "Its parameters, as they were set."},
          {"workload.sha256", "", "The digest of its file."},
          {"config.*", "", "The machine, fully resolved, and valid as a config."},
          {"time_ns", "ns",
           "Until the last operation ends, with the host's notice and the cache's write-backs."},
          {"iterations_per_s", "1/s",
           "The steady rate: the slowest instance's iterations after its first, over the time from "
           "the end of that one, times the instances. If an instance has only one, all iterations "
           "over `time_ns`. 0 without `iterations`."},
          {"iteration_latency_ns.first", "ns",
           "From the start of the first iteration's first operation to the end of its last. 0 "
           "without `iterations`."},
          {"iteration_latency_ns.mean", "ns",
           "That span, over all iterations. It includes waiting behind earlier ones."},
          {"iteration_latency_ns.max", "ns", "The longest such span."},
          {"iteration_latency_ns.device", "ns",
           "The mean span of an iteration's operations other than copies and pauses. Each "
           "instance's first iteration counts only if there are no others."},
          {"cycles", "cycles", "That time in cycles of `cores.clock`."},
          {"macs", "MAC",
           "Useful multiply-accumulates of `conv` and `matmul`, taps on padding included."},
          {"memories", "",
           "`host`, `dram`, `l2`, further memories, and `l1` for all cores together."},
          {"links", "",
           "`pcie`, and `fabric.NAME` for the port of each DMA engine, each core's accesses and "
           "each on-chip memory."},
          {"requesters", "",
           "`coreN.dma`, `coreN.accesses`, `coreN.ENGINE`, `systemN.dma`, `pcie.dma` and "
           "`pcieN.dma`."},
          {"pcie", "", "The bytes and packets on the host link."},
          {"residency", "", "The copies of mirrored tensors, made and saved."},
          {"ops", "", "The operations as written, not their tiles."},
      }};
}

MetricGroup operation_metrics() {
  return {"op",
          "An operation",
          "An entry of `ops`, and a row of `ops.csv`. Each round of a `repeat` has its own rows; "
          "`barrier` and `repeat` have none.",
          {
              {"id", "", "Counts the rows from 1."},
              {"name", "", "Its `name`, or that of what it is `part_of`."},
              {"op", "", "Its kind."},
              {"start_ns", "ns",
               "When a unit began its first part, not counting loads of weights that ran ahead."},
              {"end_ns", "ns", "When its last part ended."},
              {"macs", "MAC", "Useful multiply-accumulates, taps on padding included."},
              {"compute_cycles", "cycles",
               "Engine time without stalls, summed over cores, fused steps included."},
              {"bytes", "B",
               "Moved by DMA engines: for a tiled operation, its loads and stores. For `read` and "
               "`write`, by the core."},
              {"iteration", "", "Counts `iterations` from 0."},
              {"read_latency_ns", "ns", "Only for `read` and `write`: from issue to response."},
              {"write_latency_ns", "ns", "The same for writes."},
          }};
}

// What memories, links and requesters have in common, then `more`.
std::vector<Metric> with_traffic(const std::string& latency_span, const std::vector<Metric>& more) {
  std::vector<Metric> metrics{
      {"read_bytes", "B", "Read, as requested."},
      {"write_bytes", "B", "Written, as requested."},
      {"read_requests", "", "Packets read."},
      {"write_requests", "", "Packets written."},
      {"read_latency_ns", "ns", "Of a read packet, from " + latency_span + "."},
      {"write_latency_ns", "ns", "Of a write packet, from " + latency_span + "."},
  };
  metrics.insert(metrics.end(), more.begin(), more.end());
  return metrics;
}

MetricGroup memory_metrics() {
  return {"memory", "A memory", "An entry of `memories`.",
          with_traffic(
              "its offer to this memory until its last data beat",
              {
                  {"bandwidth_gb_s", "GB/s",
                   "Requested bytes that crossed its data path (not those forwarded or merged), "
                   "over `time_ns`."},
                  {"peak_gb_s", "GB/s", "What its data path can carry, reads and writes together."},
              })};
}

MetricGroup link_metrics() {
  return {"link", "A link", "An entry of `links`. PCIe reads go to the device.",
          with_traffic("its offer to the link until the response has crossed back",
                       {
                           {"read_bandwidth_gb_s", "GB/s", "`read_bytes` over `time_ns`."},
                           {"write_bandwidth_gb_s", "GB/s", "`write_bytes` over `time_ns`."},
                           {"peak_gb_s", "GB/s", "What it can carry each way."},
                       })};
}

MetricGroup requester_metrics() {
  return {"requester", "A requester",
          "An entry of `requesters`. Its busy, stalled and idle time add up to `time_ns`.",
          with_traffic(
              "issue to response",
              {
                  {"bandwidth_gb_s", "GB/s",
                   "Over `time_ns`: the bytes that a DMA engine moved, or the reads and writes of "
                   "an engine or of a core's accesses."},
                  {"busy_ns", "ns",
                   "An engine computes, or a DMA engine starts up or has data on its path."},
                  {"stalled_ns", "ns",
                   "It has a command and waits for memory. A core's accesses count as stalled "
                   "while any is in flight."},
                  {"idle_ns", "ns", "It has no command."},
              })};
}

MetricGroup latency_metrics() {
  return {"latency",
          "A latency",
          "In `read_latency_ns` and `write_latency_ns`. A request is a packet, so its latency "
          "includes the time that its data takes.",
          {
              {"mean", "ns", "The mean; exact."},
              {"p50", "ns", "The median; at most 0.8% high."},
              {"p99", "ns", "The 99th percentile; at most 0.8% high."},
              {"max", "ns", "The longest; exact."},
          }};
}

MetricGroup benchmark_metrics() {
  return {
      "benchmark",
      "A benchmark point",
      "An entry of `benchmarks` in `bench.json`, and a row of `bench.csv`.",
      {
          {"name", "", "The benchmark: the first part of the point's id."},
          {"memory", "", "The memory under test: the second part."},
          {"point", "", "What sets it apart from the benchmark's other points: the third part."},
          {"bandwidth_gb_s", "GB/s",
           "Bytes that the operations moved, over `time_ns`. A copy within a memory counts both "
           "ends. `bank-conflicts`, `scatter`, `l1-contention` and `everything` count all that "
           "crossed the memory's data path."},
          {"peak_gb_s", "GB/s",
           "Of the memory: one core's for `l1` (all cores' in `everything`), and the link's for "
           "`host` (twice that both ways)."},
          {"latency_ns", "ns",
           "The mean from issue to response: of the chase if there is one, else of the cores' "
           "accesses, else of the DMA engine's packets. In `scatter`, `l1-contention` and "
           "`everything`, as the memory saw it. Of reads, unless the point only writes."},
          {"p99_latency_ns", "ns", "The 99th percentile of the same latencies."},
          {"time_ns", "ns", "Of the measured operations."},
          {"fairness", "ratio", "The time of the shortest operation over that of the longest."},
          {"status", "", "`ok` or `failed`."},
          {"reason", "", "Why it failed."},
      }};
}

MetricGroup study_metrics() {
  return {"study",
          "A study's point, and a comparison",
          "Columns of `results.csv` and `compare.csv`. Both name the other metrics by their paths "
          "in a result.",
          {
              {"workload", "", "The point's workload."},
              {"status", "", "`ok` or `failed`."},
              {"speedup", "ratio", "The `time_ns` of its baseline over its own."},
              {"pareto", "", "Whether no point of its workload beats it in the objectives."},
              {"reason", "", "Why it failed."},
              {"result", "", "The file of its whole result."},
              {"change_percent", "%", "B less A, as a share of A."},
          }};
}

MetricGroup report_metrics() {
  return {
      "report",
      "Only in reports",
      "What `report.html` and `timeline.json` derive or record.",
      {
          {"load", "%",
           "Bandwidth over peak: for a link, in its busier direction. Ports that are drawn as one "
           "link have the load of the busiest. The way into DRAM or a cache has that memory's."},
          {"interval_gb_s", "GB/s",
           "The bytes of the requests that completed in an interval, over its length. A packet "
           "counts whole, so a short interval can lie above the peak."},
          {"queue_depth", "requests",
           "Accepted by a memory or a link and not yet answered, at the instant of a sample."},
          {"duration", "ns", "An operation's `end_ns` less its `start_ns`."},
          {"mac_rate", "TMAC/s", "`macs` over the duration of the operation or of the run."},
          {"op_gb_s", "GB/s", "An operation's `bytes` over its duration."},
          {"intensity", "MAC/B",
           "An operation's `macs` over its `bytes`, whichever memories those came from."},
      }};
}

}  // namespace

std::vector<MetricGroup> declared_metrics() {
  return with_verdict_metrics({
      run_metrics(),
      operation_metrics(),
      memory_metrics(),
      {"on_chip",
       "An on-chip memory",
       "Further keys of `l1`, `l2` and the like. Those from `hits` on are of L2 as a cache, and "
       "count a request once for each line that it touches.",
       {}},
      {"dram",
       "DRAM",
       "Further keys of `memories.dram`.",
       {{"channels", "", "The keys below, for each channel."}}},
      link_metrics(),
      requester_metrics(),
      {"dma", "A DMA engine", "Further keys of these requesters.", {}},
      {"engine", "An engine", "Further keys of these requesters.", {}},
      latency_metrics(),
      {"pcie", "PCIe", "In `pcie`.", {}},
      {"residency", "Mirrored tensors", "In `residency`, which is empty without any.", {}},
      benchmark_metrics(),
      study_metrics(),
      report_metrics(),
  });
}

}  // namespace millrace
