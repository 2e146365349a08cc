#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "sim/runtime/fast_forward/credit.hpp"

namespace millrace {

class Recorder;

// Adds up what a run is credited with for the time that is left out of it.
class Ledger {
 public:
  explicit Ledger(const Soc& soc) : soc_(soc) {}

  void record_in(Recorder* recorder) { recorder_ = recorder; }

  // The memories behave in these periods as they did from the window's start until `sample_end`.
  void count(const Credit& credit, const Tally& sample_end);
  // These two are jumps: they put off the end of every task that is running. In the second, the
  // machine only waits.
  void jump(const Credit& credit);
  void jump(Time time, Cause cause);

  Time time() const { return time_; }
  double progress() const { return progress_; }
  const TimeByCause& path() const { return path_; }
  // The part of time() that was jumps, in all and since this time of the kernel.
  Time jumped() const { return jumps_.empty() ? Time{} : jumps_.back().second; }
  Time jumped_since(Time time) const;
  // The machine's counts at this time of the kernel, with the credit.
  Tally tally(Time kernel_time) const;

 private:
  void count_time(Time time, const Tally& tally);

  const Soc& soc_;
  Recorder* recorder_ = nullptr;
  // Each jump has the kernel's time, and all that the jumps have left out up to there.
  std::vector<std::pair<Time, Time>> jumps_;
  std::optional<Tally> tally_;
  Time time_;
  TimeByCause path_;
  double progress_ = 0;
};

}  // namespace millrace
