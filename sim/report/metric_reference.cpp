#include "sim/report/metric_reference.hpp"

#include <fmt/core.h>

#include "sim/result/metrics.hpp"

namespace millrace {

std::string metric_reference() {
  std::string text =
      "# Metrics\n\nThis page is the output of `millrace list --metrics`. Keys end in their unit, "
      "and GB is 10^9 bytes.\n";
  for (const MetricGroup& group : every_metric()) {
    text += fmt::format("\n## {}\n\n{}\n\n| Key | Unit | Definition |\n|---|---|---|\n",
                        group.title, group.note);
    for (const Metric& metric : group.metrics) {
      text += fmt::format("| `{}` | {} | {} |\n", metric.key, metric.unit, metric.definition);
    }
  }
  return text;
}

}  // namespace millrace
