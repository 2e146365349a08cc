#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/runtime/fast_forward/observer.hpp"

namespace millrace {

// A steady window in use. It stands for only so many times its own length. Then the work is watched
// again, in case its pace has drifted.
struct TrustedWindow {
  TrustedWindow(SteadyWindow steady, const MemoryMap& memories);

  SteadyWindow window;
  double allowance;  // It may stand for this much more time.
  // The periods that were under way when the first skip was decided are simulated too. This is the
  // tally at their end, so that they add to the sample of latencies.
  std::optional<Tally> sample_end;
};

// Keeps the latest steady window of each pattern of periods, for later stretches of that pattern.
class KnownWindows {
 public:
  explicit KnownWindows(const Config& config);

  // Returns null if there is none with any allowance left.
  std::shared_ptr<TrustedWindow> find(std::uint64_t pattern) const;
  // Call it again whenever the window is used, since those unused for longest are forgotten.
  void remember(std::uint64_t pattern, std::shared_ptr<TrustedWindow> window);

 private:
  struct Entry {
    std::uint64_t pattern;
    std::shared_ptr<TrustedWindow> window;
  };

  std::size_t capacity_;
  std::vector<Entry> entries_;  // The latest comes last.
};

}  // namespace millrace
