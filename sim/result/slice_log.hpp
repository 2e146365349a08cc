#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/result/time_window.hpp"

namespace millrace {

// Names something that was added to a log. Zero names nothing.
using SliceMark = std::uint64_t;

// A command on a unit, or several neighbours taken together.
struct Slice {
  Time start, end;
  std::size_t row = 0;  // of its operation; if there are several, of the first
  std::string_view op;
  Bytes bytes;
  std::uint64_t macs = 0;
  SliceMark cause = 0;  // the last to end of those that it waited for

  std::uint64_t count = 1;
  bool has_several_rows = false;
  std::uint64_t first = 0;  // how many were added to its track before it
};

// Slices on tracks, in bounded memory. Whenever there are too many, it raises its grain, and joins
// the neighbours that fit into that time together.
class SliceLog {
 public:
  struct Place {
    std::size_t track, index;
  };

  // It keeps at most `limit` slices, or one for each track if that is more.
  SliceLog(std::size_t tracks, TimeWindow window, std::size_t limit)
      : tracks_(tracks), window_(window), limit_(std::max(limit, tracks)) {}

  // One outside the window is dropped. It too gets a mark of its own, since the critical path tells
  // commands apart by theirs.
  SliceMark add(std::size_t track, Slice slice);

  const std::vector<Slice>& track(std::size_t index) const { return tracks_[index]; }
  // The slice that holds what was added under this mark, unless that was dropped.
  std::optional<Place> find(SliceMark mark) const;
  // Zero while nothing has been joined.
  Time grain() const { return grain_; }

 private:
  void append(std::vector<Slice>& track, const Slice& slice);
  void coarsen();

  std::vector<std::vector<Slice>> tracks_;
  TimeWindow window_;
  std::size_t limit_;
  std::size_t size_ = 0;
  std::uint64_t dropped_ = 0;
  Time grain_;
};

}  // namespace millrace
