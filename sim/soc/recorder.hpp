#pragma once

#include "sim/machine/unit.hpp"
#include "sim/result/slice_log.hpp"
#include "sim/soc/sampler.hpp"

namespace millrace {

struct Task;

struct TimelineOptions {
  TimeWindow window;
  std::size_t slices = 50'000;
};

// The latencies at one place, at each whole percentile from 0 to 100. Empty without requests.
struct LatencyCurves {
  std::string name;
  std::vector<Time> reads, writes;
};

// How a run unfolded.
struct Recording {
  TimelineOptions options;
  std::vector<Unit> units;
  SliceLog commands;  // with a track for each unit
  Samples whole_run;
  Samples in_window;
  std::vector<LatencyCurves> latencies;
};

// Watches a run. It only reads, and sets no event, so the run goes as it would without it.
class Recorder {
 public:
  Recorder(const Config& config, const TimelineOptions& options);

  // The taps must last until finish().
  void watch(const std::vector<Tap>& taps);
  // When it next wants to read them. Stop before the events of that time, and call reach().
  Time due() const;
  void reach(Time time);
  SliceMark note(const Task& task, std::size_t row, Time start, Time end, SliceMark cause);
  void finish(Time end);

  const Recording& recording() const { return recording_; }

 private:
  std::size_t track_of(Unit unit) const;

  Recording recording_;
  std::vector<Tap> taps_;
  std::vector<Sampler> samplers_;  // for the whole run, then for the window if that differs
};

}  // namespace millrace
