#pragma once

#include "sim/machine/topology.hpp"
#include "sim/runtime/fast_forward/observer.hpp"

namespace millrace {

// What so many periods that are left out count for, by the measure of a steady window.
struct Credit {
  // `count` must be one that SteadyWindow::in_whole_laps() gives.
  Credit(const SteadyWindow& steady, std::uint64_t count);

  // What the machine would have counted. Bytes, MACs and commands are exactly the demand's.
  Tally tally(const MemoryMap& memories) const;
  // What the critical path would have been spent on.
  TimeByCause path() const;

  SteadyWindow window;
  std::uint64_t periods;
  Time time;
  Demand demand;
};

}  // namespace millrace
