#include "sim/result/iterations.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace millrace {
namespace {

struct Span {
  Time start = Time::max();
  Time end;

  void cover(const OperationResult& op) {
    *this = {std::min(start, op.start), std::max(end, op.end)};
  }
};

double per_second(std::size_t count, Time time) {
  return time == Time{} ? 0 : static_cast<double>(count) * 1e9 / to_ns(time);
}

// Each instance is timed from the end of its first iteration, when its pipeline is full. Instances
// get equal numbers of iterations, so the slowest sets the pace.
double steady_rate(const std::map<std::uint64_t, Span>& spans, std::uint64_t instances,
                   Time total) {
  std::map<std::uint64_t, std::vector<Time>> ends;
  for (const auto& [iteration, span] : spans) ends[iteration % instances].push_back(span.end);
  double slowest = std::numeric_limits<double>::infinity();
  for (const auto& [instance, own] : ends) {
    const auto [first, last] = std::ranges::minmax(own);
    if (first == last) return per_second(spans.size(), total);
    slowest = std::min(slowest, per_second(own.size() - 1, last - first));
  }
  return slowest * static_cast<double>(ends.size());
}

// Averages the time from first to last operation, without copies and pauses, over the iterations
// from `first` on.
double mean_device_ns(const Result& result, std::uint64_t first) {
  std::map<std::uint64_t, Span> spans;
  for (const OperationResult& op : result.ops) {
    if (op.iteration >= first && op.op != "copy" && op.op != "pause") spans[op.iteration].cover(op);
  }
  double mean = 0;
  for (const auto& [iteration, span] : spans)
    mean += to_ns(span.end - span.start) / static_cast<double>(spans.size());
  return mean;
}

}  // namespace

IterationsResult summarise_iterations(const Result& result, std::uint64_t instances) {
  std::map<std::uint64_t, Span> spans;
  for (const OperationResult& op : result.ops) spans[op.iteration].cover(op);
  if (spans.size() < 2) return {};
  IterationsResult summary{
      .count = spans.size(),
      .instances = std::min<std::uint64_t>(instances, spans.size()),
      .per_second = steady_rate(spans, instances, result.time),
      .first_latency = spans.begin()->second.end - spans.begin()->second.start,
      .device_latency_ns = mean_device_ns(result, spans.size() > instances ? instances : 0)};
  for (const auto& [iteration, span] : spans) {
    summary.mean_latency_ns += to_ns(span.end - span.start) / static_cast<double>(spans.size());
    summary.worst_latency = std::max(summary.worst_latency, span.end - span.start);
  }
  return summary;
}

}  // namespace millrace
