#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/result/time_window.hpp"

namespace millrace {

// Identifies a slice that was added to a log. Zero means none.
using SliceMark = std::uint64_t;

// A command on a unit, or several neighbours taken together.
struct Slice {
  Time start, end;
  std::size_t row = 0;  // This is its operation's row, or the first one's if it joins several.
  std::string_view op;
  Bytes bytes;
  std::uint64_t macs = 0;
  SliceMark cause = 0;  // Of the commands that it waited for, this one ended last.

  std::uint64_t count = 1;
  bool has_several_rows = false;
  std::uint64_t first = 0;  // This many slices were added to its track before it.
};

// Keeps slices on tracks, in bounded memory. Whenever there are too many, it doubles its grain, and
// joins the neighbours that together fit into one grain of time.
class SliceLog {
 public:
  struct Place {
    std::size_t track, index;
  };

  // The log keeps at most `limit` slices, or one for each track if that is more.
  SliceLog(std::size_t tracks, TimeWindow window, std::size_t limit)
      : tracks_(tracks), window_(window), limit_(std::max(limit, tracks)) {}

  // A slice outside the window is dropped. It still gets a unique mark, since the critical path
  // tells commands apart by their marks.
  SliceMark add(std::size_t track, Slice slice);

  const std::vector<Slice>& track(std::size_t index) const { return tracks_[index]; }
  // Finds the slice that holds what was added under `mark`, unless that was dropped.
  std::optional<Place> find(SliceMark mark) const;
  // The grain is zero while nothing has been joined.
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
