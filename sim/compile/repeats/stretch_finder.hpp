#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/ir/period.hpp"

namespace millrace {

// Finds the stretches of a sequence of digests, and the stretches within their periods, as its user
// walks along it.
class StretchFinder {
 public:
  // Fewer periods would all have to be simulated to tell whether they are steady.
  static constexpr std::uint64_t fewest_periods = 4;

  // It marks only stretches of at least so many items.
  explicit StretchFinder(std::uint64_t fewest_items = 0) : fewest_items_(fewest_items) {}

  // Returns the next mark that comes before the item at `position`. Call it until there is none.
  // `future` has the digests from that item on, as far as they are known.
  std::optional<PeriodMark> next_mark(std::uint64_t position,
                                      std::span<const std::uint64_t> future) {
    return next_mark(position, future, future);
  }
  // A stretch's first period follows on other work than the rest do. So that one need only have the
  // same `forms`, which are digests of the same items that leave this out.
  std::optional<PeriodMark> next_mark(std::uint64_t position, std::span<const std::uint64_t> future,
                                      std::span<const std::uint64_t> forms);
  // Passes over so many periods from the last mark on, and returns how many items that is.
  std::uint64_t leave_out(std::uint64_t periods);

  // The number of items in a period of the last mark's stretch.
  std::uint64_t period() const { return stretches_.back().pattern.size(); }

 private:
  struct Stretch {
    std::vector<std::uint64_t> pattern;
    std::uint64_t digest;  // It stands for the pattern.
    std::uint64_t start;
    std::uint64_t matched;  // The items up to this position follow the pattern.
    std::uint64_t next_mark;
  };

  // The part of `future` that lies within the current period of so many enclosing stretches.
  std::span<const std::uint64_t> within(std::size_t enclosing, std::uint64_t position,
                                        std::span<const std::uint64_t> future) const;
  PeriodMark mark(std::uint64_t position, std::span<const std::uint64_t> future);

  std::uint64_t fewest_items_;
  std::vector<Stretch> stretches_;  // The innermost comes last.
};

}  // namespace millrace
