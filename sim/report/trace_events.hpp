#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "models/kit/base/units.hpp"
#include "sim/io/json/json.hpp"

namespace millrace {

// Writes the JSON trace-event format, in which a group of tracks is a process and a track is a
// thread. Times are rounded to whole nanoseconds, which is what Perfetto keeps.
class TraceEvents {
 public:
  // One row of a track.
  struct Lane {
    std::size_t group, thread;
  };
  struct Span {
    Time start, end;
  };

  explicit TraceEvents(std::ostream& out);

  std::size_t add_group(const std::string& name);
  // Slices of one thread must not overlap, so a track has as many lanes as its spans need. Returns
  // each span's lane.
  std::vector<Lane> add_track(std::size_t group, const std::string& name,
                              const std::vector<Span>& spans);

  void slice(Lane lane, Span span, const std::string& name, std::string_view category,
             const Json& details);
  // Draws an arrow between two slices that have been written.
  void flow(Lane from_lane, Span from, Lane to_lane, Span to);
  // Each member of `values` sets a curve, which keeps that value until the next call.
  void counter(std::size_t group, const std::string& name, Time time, const Json& values);
  // Ends the file, with `notes` that describe the whole trace.
  void finish(const Json& notes);

 private:
  Lane add_lane(std::size_t group, const std::string& name);
  void write(const Json& event);

  std::ostream& out_;
  const char* separator_ = "\n";
  // Viewers treat a thread with its process's id as a main thread, so both draw ids from this
  // count.
  std::size_t ids_ = 0;
  std::size_t flows_ = 0;
};

}  // namespace millrace
