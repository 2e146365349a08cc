#pragma once

#include "sim/result/recording.hpp"
#include "sim/soc/taps.hpp"

namespace millrace {

// Reads taps at even intervals. It doubles the interval as the run goes on, to bound their number.
class Sampler {
 public:
  static constexpr Time shortest_interval = 125_ns;
  static constexpr std::size_t most_intervals = 512;

  Sampler(std::vector<Tap> taps, TimeWindow window);

  // The time of the next sample, or Time::max() once the window has ended.
  Time due() const { return due_; }
  // Takes the samples up to `time`. Call it when all events before that time have run, and no
  // other.
  void reach(Time time);
  // The last interval ends at `end`, or with the window.
  Samples finish(Time end);

 private:
  void take(Time time);
  void drop_last();

  std::vector<Tap> taps_;
  TimeWindow window_;
  Time interval_ = shortest_interval;
  Time due_;
  Samples samples_;
};

}  // namespace millrace
