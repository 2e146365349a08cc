#include "sim/result/metrics.hpp"

#include <set>

#include "sim/result/result.hpp"

namespace millrace {

std::vector<MetricGroup> metrics_of(const Result& result) {
  // Two models may have counters of one name, which their descriptions tell apart.
  std::set<std::pair<std::string_view, std::string_view>> held;
  const auto note = [&held](const Counters& counters) {
    for (const Counter& counter : counters) held.emplace(counter.name, counter.description);
  };
  for (const MemoryResult& memory : result.memories) note(memory.counters);
  for (const RequesterResult& requester : result.requesters) note(requester.counters);
  note(result.pcie);
  note(result.interconnect);
  note(result.residency);

  std::vector<MetricGroup> groups = every_metric();
  for (MetricGroup& group : groups) {
    std::erase_if(group.metrics, [&held](const Metric& metric) {
      return metric.is_counter && !held.contains({metric.key, metric.definition});
    });
  }
  return groups;
}

}  // namespace millrace
