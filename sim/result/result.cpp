#include "sim/result/result.hpp"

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

}  // namespace millrace
