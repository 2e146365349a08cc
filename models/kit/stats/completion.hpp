#pragma once

#include <functional>

#include "models/kit/base/units.hpp"
#include "models/kit/stats/time_by_cause.hpp"

namespace millrace {

// Describes a command that has just ended.
struct Ending {
  Time started;  // when the unit began the command
  // `waits` says what the unit spent its time on from `since` until now. `since` is when the unit
  // was given the command, or when it ended the previous one.
  Time since;
  const TimeByCause& waits;

  // This lets a callback take just the start time.
  operator Time() const { return started; }
};

// A unit calls this when a command ends. The call may come from inside a transport call, so the
// callback should note the fact and act on it later.
using Completion = std::function<void(const Ending&)>;

}  // namespace millrace
