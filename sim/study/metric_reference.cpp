#include "sim/study/metric_reference.hpp"

#include <fmt/core.h>

#include "sim/frontend/trace/trace_reader.hpp"
#include "sim/io/errors.hpp"
#include "sim/runtime/run.hpp"

namespace millrace {
namespace {

// Models define their counters as they list them, so this runs a machine that has every model.
Result result_with_every_counter() {
  constexpr const char* trace = R"({
    "tensors": {"a": {"shape": [64], "dtype": "i8", "in": "host", "mirror": "dram"}},
    "ops": [{"op": "prefetch", "tensor": "a", "to": "device"}]})";
  TraceReader workload(TextFile("a sample trace", trace), false, {});
  return run(load_config("generic", {"l2.mode=cache"}), workload);
}

}  // namespace

std::vector<MetricGroup> every_metric() {
  try {
    return metrics_of(result_with_every_counter());
  } catch (const InputError&) {
    return declared_metrics();
  }
}

std::string metric_reference() {
  std::string text =
      "# Metrics\n\nThis page is the output of `millrace list --metrics`. Keys end in their unit, "
      "and GB is 10^9 bytes.\n";
  for (const MetricGroup& group : metrics_of(result_with_every_counter())) {
    text += fmt::format("\n## {}\n\n{}\n\n| Key | Unit | Definition |\n|---|---|---|\n",
                        group.title, group.note);
    for (const auto& [key, unit, definition] : group.metrics) {
      text += fmt::format("| `{}` | {} | {} |\n", key, unit, definition);
    }
  }
  return text;
}

}  // namespace millrace
