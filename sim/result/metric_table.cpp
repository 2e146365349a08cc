// docs/reference/metrics.md, the schema of a result and the HTML reports take their keys, units and
// definitions from these groups.
#include "models/cache/cache_stats.hpp"
#include "models/core/engine.hpp"
#include "models/dma/dma_engine.hpp"
#include "models/dram/channel_stats.hpp"
#include "models/link/link_port.hpp"
#include "models/pcie/pcie_link.hpp"
#include "models/sram/sram.hpp"
#include "sim/ir/residency_stats.hpp"
#include "sim/result/chips/chip_figures.hpp"
#include "sim/result/figures.hpp"
#include "sim/result/model/model_figures.hpp"
#include "sim/result/study/bench_figures.hpp"
#include "sim/result/tenants/tenant_figures.hpp"

namespace millrace {
namespace {

// Adds the counters that each of the models declares.
template <class... Models>
std::vector<Metric> counters_of(std::vector<Metric> metrics = {}) {
  const auto add = [&metrics](const auto& table) {
    for (const auto& counter : table) {
      metrics.push_back({.key = std::string(counter.name),
                         .unit = std::string(counter.unit),
                         .definition = std::string(counter.description),
                         .is_counter = true});
    }
  };
  (add(Models::counter_table()), ...);
  return metrics;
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
              {"pareto", "",
               "Whether it is on the Pareto front of all the objectives: no point of its workload "
               "that keeps the budgets is as good in each and better in one."},
              {"reason", "", "Why it failed."},
              {"result", "", "The file of its whole result."},
              {"within_budget", "", "Whether it keeps every budget. Only then is it ranked."},
              {"broken_budgets", "", "Which budgets it breaks, and by how much."},
              {"within_scatter", "",
               "With `--samples`, whether the ranges overlap: of a point's `time_ns` and its "
               "baseline's, or of a figure in A and in B."},
              {"ties_with_best", "",
               "With `--samples`, whether the range of its first objective overlaps that of its "
               "workload's best point."},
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

std::vector<MetricGroup> every_metric() {
  return {
      {"run", "The run", "The top level of `result.json`.", run_figures().metrics()},
      {"op", "An operation",
       "An entry of `ops`, and a row of `ops.csv`. Each round of a `repeat` has its own rows; "
       "`barrier` and `repeat` have none.",
       operation_metrics()},
      {"model", "A model", "In `model`. `inspect` gives the first five without a machine.",
       model_metrics()},
      {"footprint", "A model's footprint", "An entry of `model.footprint`.", footprint_metrics()},
      {"tenant_measures", "What a tenant got", "In an entry of `tenants`, and in its `alone`.",
       tenant_measure_figures().metrics()},
      {"tenant", "A tenant", "Further keys of an entry of `tenants`.", tenant_figures().metrics()},
      {"memory", "A memory", "An entry of `memories`.", memory_figures().metrics()},
      {"on_chip", "An on-chip memory",
       "Further keys of `l1`, `l2` and the like. Those from `hits` on are of L2 as a cache, and "
       "count a request once for each line that it touches.",
       counters_of<Sram, CacheStats>()},
      {"dram", "DRAM", "Further keys of `memories.dram`.",
       counters_of<dram::ChannelRun>(dram_figures().metrics())},
      {"link", "A link",
       "An entry of `links`. PCIe reads go to the device. On `interconnect`, writes are sent and "
       "reads received.",
       link_figures().metrics()},
      {"network", "The network on chip", "In `network`.", network_figures().metrics()},
      {"network_link", "A link of the network", "An entry of `network.links`.",
       network_link_figures().metrics()},
      {"requester", "A requester",
       "An entry of `requesters`. Its busy, stalled and idle time add up to `time_ns`.",
       requester_figures().metrics()},
      {"dma", "A DMA engine", "Further keys of these requesters.", counters_of<DmaEngine>()},
      {"engine", "An engine", "Further keys of these requesters.", counters_of<Engine>()},
      {"latency", "A latency",
       "In `read_latency_ns` and `write_latency_ns`. A request is a packet, so its latency "
       "includes the time that its data takes.",
       latency_figures().metrics()},
      {"pcie", "PCIe", "In `pcie`.", counters_of<PcieLink>()},
      {"interconnect", "The interconnect", "In `interconnect`.", counters_of<LinkPort>()},
      {"chip", "A chip", "An entry of `chips`.", chip_figures().metrics()},
      {"residency", "Mirrored tensors", "In `residency`, which is empty without any.",
       counters_of<ResidencyStats>()},
      {"benchmark", "A benchmark point",
       "An entry of `benchmarks` in `bench.json`, and a row of `bench.csv`.",
       bench_figures().metrics()},
      study_metrics(),
      report_metrics(),
  };
}

}  // namespace millrace
