#pragma once

#include "sim/runtime/fast_forward/observer.hpp"
#include "sim/runtime/fast_forward/run_cost.hpp"

namespace millrace {

// The first period of a stretch whose second cannot run beside it. It can be a window by itself, if
// it is sample enough and its place at the start makes no difference.
class FirstPeriod {
 public:
  FirstPeriod(const Config& config, const MemoryMap& memories, const RunCost& cost);

  // Call it whenever a task of the stretch starts.
  void note_start(Time time) { first_start_ = std::min(first_start_, time); }

  // `length` is its time so far.
  bool is_sample_enough(Time length) const;
  bool is_like_later_ones(const SteadyWindow& window) const;

 private:
  const Config& config_;
  const MemoryMap& memories_;
  const RunCost& cost_;
  std::uint64_t cost_before_;
  Time first_start_ = Time::max();
};

}  // namespace millrace
