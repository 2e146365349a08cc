#include "sim/runtime/fast_forward/first_period.hpp"

#include <algorithm>

#include "models/host/host_causes.hpp"

namespace millrace {
namespace {

// A first period may differ from the later ones by one part in so many.
constexpr std::uint64_t negligible_part = 200;

// Weights can arrive so long before their operation.
Time head_start_of(const Config& config, const MemoryMap& memories) {
  if (!config.compile.weights_run_ahead) return {};
  Bytes in_cores;
  for (const CoreParams& core : config.cores) in_cores += core.l1.size;
  return time_to_fill_l2(memories, in_cores);
}

}  // namespace

FirstPeriod::FirstPeriod(const Config& config, const MemoryMap& memories, const RunCost& cost)
    : config_(config), memories_(memories), cost_(cost), cost_before_(cost.so_far()) {}

bool FirstPeriod::is_sample_enough(Time length) const {
  return cost_.is_long_since(cost_before_) &&
         length >= head_start_of(config_, memories_) * negligible_part;
}

// It may have begun beside earlier work, and the host had no lead yet.
bool FirstPeriod::is_like_later_ones(const SteadyWindow& window) const {
  const Time begun = window.first->boundary.time;
  const Time early = begun - std::min(begun, first_start_);
  const auto& side = config_.host_side;
  const Time launching =
      side ? to_time(side->host.launch, side->host.clock) * window.demand().launches : Time{};
  const double unlaunched = std::min(launching.real(), window.path()[cause::host_launch]);
  return std::max(early.real(), unlaunched) * negligible_part <= window.length().real();
}

}  // namespace millrace
