#include "sim/runtime/fast_forward/cache_windows.hpp"

#include <algorithm>
#include <cmath>

#include "models/dram/dram_causes.hpp"

namespace millrace {
namespace {

CacheStats cache_within(const SteadyWindow& window) {
  return window.last->tally.cache->growth_since(*window.first->tally.cache, 1);
}

}  // namespace

// Among reads, write-backs come in bursts. Only a window that replaces all lines has a fair sample
// of those.
bool samples_write_backs(const SteadyWindow& window, const Config& config) {
  if (!window.last->tally.cache) return true;
  const CacheStats stats = cache_within(window);
  return stats.reads.total() == 0 || stats.writes.total() == 0 || window.turnovers(config) >= 1;
}

// The less of the window's time was spent on DRAM, the less a difference matters.
bool miss_alike(const SteadyWindow& window, std::uint64_t periods, const CacheStats& stats) {
  const TimeByCause path = window.path();
  double on_dram = 0;
  for (const CauseDeclaration& each : cause::of_dram) on_dram += path[each];
  const double tolerance = 0.02 / std::max(on_dram / path.total(), 0.4);

  const CacheStats usual = cache_within(window);
  const double read = usual.read_from_memory().real();
  const double written = usual.written_to_memory().real();
  const double windows = static_cast<double>(periods) / static_cast<double>(window.periods());
  const auto is_near = [&](Bytes bytes, double of_window) {
    return std::abs(bytes.real() - of_window * windows) <=
               tolerance * (read + written) * std::max(windows, 1.0) &&
           (of_window > 0 || bytes == 0_B);
  };
  return is_near(stats.read_from_memory(), read) && is_near(stats.written_to_memory(), written);
}

// Warming gives DRAM's bytes exactly, but takes seconds for 2^25 lines. A cache that was steady
// while all its lines were replaced has forgotten what went before, so more periods can go without.
// Its stale lines then cost some misses, which must be few among those that are left out.
bool outgrows_warming(const SteadyWindow& window, std::uint64_t periods, const Config& config) {
  const double turnovers = window.turnovers(config);
  if (turnovers < 1) return false;
  const double windows = static_cast<double>(periods) / static_cast<double>(window.periods());
  const CacheStats stats = cache_within(window);
  const auto lines = static_cast<double>(stats.reads.total() + stats.writes.total());
  return turnovers * windows >= 8 && lines * windows > 1U << 25U;
}

}  // namespace millrace
