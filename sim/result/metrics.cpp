#include "sim/result/metrics.hpp"

#include <algorithm>

#include "sim/result/result.hpp"

namespace millrace {
namespace {

// A counter's name ends in its unit.
std::string unit_of(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> units[] = {
      {"_bytes", "B"}, {"_gb_s", "GB/s"},  {"_ns", "ns"},  {"_cycles", "cycles"},
      {"_pj", "pJ"},   {"_rate", "ratio"}, {"macs", "MAC"}};
  for (const auto& [ending, unit] : units) {
    if (name.ends_with(ending)) return std::string(unit);
  }
  return "";
}

}  // namespace

std::vector<MetricGroup> metrics_of(const Result& result) {
  std::vector<MetricGroup> groups = declared_metrics();
  const auto add = [&groups](std::string_view id, const Counters& counters) {
    std::vector<Metric>& metrics = std::ranges::find(groups, id, &MetricGroup::id)->metrics;
    for (const Counter& counter : counters) {
      if (std::ranges::count(metrics, counter.name, &Metric::key) != 0) continue;
      metrics.push_back({counter.name, unit_of(counter.name), std::string(counter.description)});
    }
  };
  for (const MemoryResult& memory : result.memories) {
    add(memory.channels.empty() ? "on_chip" : "dram", memory.counters);
  }
  for (const RequesterResult& requester : result.requesters) {
    add(requester.is_dma() ? "dma" : "engine", requester.counters);
  }
  add("pcie", result.pcie);
  add("residency", result.residency);
  return groups;
}

}  // namespace millrace
