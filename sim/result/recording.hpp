#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/machine/topology.hpp"
#include "sim/result/slice_log.hpp"

namespace millrace {

struct TimelineOptions {
  TimeWindow window;
  std::size_t slices = 50'000;
};

// A memory or a link at one moment. The bytes are those of all requests that have completed.
struct Sample {
  Bytes read, written;
  std::uint64_t in_flight = 0;
};

// The samples of one memory or link, under the name that the result gives it.
struct Series {
  std::string name;
  std::optional<LinkKind> link;  // It is empty for a memory.
  double peak_gb_s;
  std::vector<Sample> samples;

  bool is_used() const;
};

// Each series has a sample for each of the times.
struct Samples {
  std::vector<Time> times;
  std::vector<Series> series;

  // Joins the intervals in pairs. An interval that is left over joins the last pair.
  void halve();
};

// The latencies at one place, at each whole percentile from 0 to 100. A curve is empty if there
// were no such requests.
struct LatencyCurves {
  std::string name;
  std::vector<Time> reads, writes;
};

// Records how a run unfolded over time, for the timeline and the HTML report.
struct Recording {
  TimelineOptions options;
  std::vector<Unit> units;
  SliceLog commands;  // The log has a track for each of `units`.
  Samples whole_run;
  Samples in_window;
  std::vector<LatencyCurves> latencies;
  // These spans were fast-forwarded. They have no commands, and their traffic is spread evenly.
  std::vector<TimeWindow> left_out;
};

}  // namespace millrace
