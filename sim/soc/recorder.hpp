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
  // `left_out_within` of its time was fast-forwarded.
  SliceMark note(Unit unit, Slice slice, Time left_out_within = {});
  // Adds a span of the run that the kernel does not see, with the traffic of each tap in it.
  void leave_out(TimeWindow span, const std::vector<Traffic>& traffic);
  // Unlike the kernel's times above, `end` is on the run's clock.
  void finish(Time end);

  const Recording& recording() const { return recording_; }

 private:
  Time due_in_run() const;
  std::size_t track_of(Unit unit) const;

  Recording recording_;
  std::vector<Tap> taps_;
  std::vector<Traffic> credited_;  // Each tap has one of these as a further source.
  Time left_out_;
  std::vector<Sampler> samplers_;  // for the whole run, then for the window if that differs
};

}  // namespace millrace
