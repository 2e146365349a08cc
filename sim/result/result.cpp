#include "sim/result/result.hpp"

#include <algorithm>
#include <stdexcept>

namespace millrace {

FlowResult summarise(const Flow& flow) {
  const LatencyHistogram& latency = flow.latency;
  return {flow.issued,       flow.completed(),       flow.bytes,
          latency.mean_ns(), latency.percentile(50), latency.percentile(99),
          latency.max()};
}

TrafficResult summarise(const Traffic& traffic) {
  return {summarise(traffic.reads), summarise(traffic.writes)};
}

double counter_value(const Counters& counters, std::string_view name) {
  const auto counter = std::ranges::find(counters, name, &Counter::name);
  if (counter == counters.end()) throw std::logic_error("no counter " + std::string(name));
  return std::visit([](auto value) { return static_cast<double>(value); }, counter->value);
}

}  // namespace millrace
