#pragma once

#include "sim/machine/topology.hpp"
#include "sim/runtime/fast_forward/observer.hpp"

namespace millrace {

// What so many periods that are left out count for, by the measure of a steady window.
struct Credit {
  // `count` must be one that SteadyWindow::in_whole_laps() gives.
  Credit(const SteadyWindow& steady, std::uint64_t count);
  // The demand of these periods is known, so they need not be whole laps. With a cache, `warming`
  // is what they did to it.
  Credit(const SteadyWindow& steady, std::uint64_t count, Demand known,
         std::optional<CacheStats> warming = std::nullopt);

  // What the machine would have counted. Bytes, MACs and commands are exactly the demand's. The
  // memories behave as they did from the window's start until `sample_end`.
  Tally tally(const MemoryMap& memories, const Tally& sample_end) const;
  // What the critical path would have been spent on.
  TimeByCause path() const;

  SteadyWindow window;
  std::uint64_t periods;
  Time time;
  Demand demand;
  std::optional<CacheStats> cache;  // Without it, a cache goes on as it did in the window.
};

}  // namespace millrace
