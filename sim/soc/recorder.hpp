#pragma once

#include "sim/result/recording.hpp"
#include "sim/soc/sampler.hpp"

namespace millrace {

// Watches a run. It only reads, and sets no event, so the run goes as it would without it.
class Recorder {
 public:
  Recorder(const Config& config, const TimelineOptions& options);

  // The taps must last until finish().
  void watch(const std::vector<Tap>& taps);
  // The time of the next sample. Stop the kernel before the events of that time, and call reach().
  Time due() const;
  void reach(Time time);
  // Adds a command that `unit` has finished. Later slices give the returned mark as their cause.
  SliceMark note(Unit unit, const Slice& slice);
  void finish(Time end);

  const Recording& recording() const { return recording_; }

 private:
  std::size_t track_of(Unit unit) const;

  Recording recording_;
  std::vector<Tap> taps_;
  std::vector<Sampler> samplers_;  // for the whole run, then for the window if that differs
};

}  // namespace millrace
