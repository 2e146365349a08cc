#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "models/kit/event/event_queue.hpp"

namespace millrace::noc {

using Cycle = std::uint64_t;
inline constexpr Cycle never = UINT64_MAX;

// A timing wheel: it has a list of events for each of the next few hundred cycles, so that neither
// adding nor taking one needs a comparison. Later events wait in an ordinary queue.
template <class Event>
class EventWheel {
 public:
  // `when` must not be before the cycle that was last run.
  void push(Cycle when, Event event) {
    next_ = std::min(next_, when);
    if (when - present_ >= slots) [[unlikely]]
      return later_.push(Time{when}, event);
    lists_[when % slots].push_back(event);
    in_use_[when % slots / 64] |= std::uint64_t{1} << when % 64;
  }

  // The cycle of the earliest event, or `never`.
  Cycle next() const { return next_; }

  // Hands out the events of the cycle next(), and any that `handle` adds to that cycle.
  void run_next(auto handle) {
    present_ = next_;
    while (later_.next_time().count() == present_) handle(later_.pop());
    std::vector<Event>& list = lists_[present_ % slots];
    // NOLINTNEXTLINE(modernize-loop-convert): the list may grow meanwhile.
    for (std::size_t i = 0; i < list.size(); ++i) handle(Event(list[i]));
    list.clear();
    in_use_[present_ % slots / 64] &= ~(std::uint64_t{1} << present_ % 64);
    next_ = std::min(next_in_lists(), later_.next_time().count());
  }

 private:
  static constexpr Cycle slots = 512;

  Cycle next_in_lists() const {
    for (Cycle at = present_; at < present_ + slots; at += 64 - at % 64) {
      if (const std::uint64_t word = in_use_[at % slots / 64] >> at % 64)
        return at + static_cast<Cycle>(std::countr_zero(word));
    }
    return never;
  }

  std::array<std::vector<Event>, slots> lists_;
  std::array<std::uint64_t, slots / 64> in_use_{};
  EventQueue<Event> later_;  // Its times stand for cycles.
  Cycle present_ = 0;
  Cycle next_ = never;
};

}  // namespace millrace::noc
