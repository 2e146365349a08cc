#include "sim/result/slice_log.hpp"

#include <utility>

namespace millrace {
namespace {

constexpr SliceMark first_dropped = SliceMark{1} << 63U;

Slice joined(Slice slice, const Slice& next) {
  slice.start = std::min(slice.start, next.start);
  slice.end = std::max(slice.end, next.end);
  slice.bytes += next.bytes;
  slice.macs += next.macs;
  slice.count += next.count;
  slice.has_several_rows |= next.has_several_rows || next.row != slice.row;
  if (next.op != slice.op) slice.op = "mixed";
  return slice;
}

}  // namespace

SliceMark SliceLog::add(std::size_t track, Slice slice) {
  if (!window_.touches(slice.start, slice.end)) return first_dropped + dropped_++;
  std::vector<Slice>& slices = tracks_[track];
  slice.first = slices.empty() ? 0 : slices.back().first + slices.back().count;
  append(slices, slice);
  while (size_ > limit_) coarsen();
  return 1 + slice.first * tracks_.size() + track;
}

std::optional<SliceLog::Place> SliceLog::find(SliceMark mark) const {
  if (mark == 0 || mark >= first_dropped) return std::nullopt;
  const std::size_t track = (mark - 1) % tracks_.size();
  const std::vector<Slice>& slices = tracks_[track];
  const auto after =
      std::ranges::upper_bound(slices, (mark - 1) / tracks_.size(), {}, &Slice::first);
  return Place{track, static_cast<std::size_t>(after - slices.begin() - 1)};
}

void SliceLog::append(std::vector<Slice>& track, const Slice& slice) {
  if (!track.empty() && grain_ != Time{}) {
    if (const Slice both = joined(track.back(), slice); both.end - both.start <= grain_) {
      track.back() = both;
      return;
    }
  }
  track.push_back(slice);
  ++size_;
}

void SliceLog::coarsen() {
  grain_ = std::max(1_ns, grain_ * 2);
  size_ = 0;
  for (std::vector<Slice>& track : tracks_) {
    for (const Slice& slice : std::exchange(track, {})) append(track, slice);
  }
}

}  // namespace millrace
