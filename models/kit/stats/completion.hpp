#pragma once

#include <functional>

#include "models/kit/base/units.hpp"
#include "models/kit/stats/time_by_cause.hpp"

namespace millrace {

// How a command went.
struct Ending {
  Time started;  // when its unit began it
  // What the unit spent its time on, from `since` until now. That is when it was given the command,
  // or when it ended the one before.
  Time since;
  const TimeByCause& waits;

  // For those who only ask when it began.
  operator Time() const { return started; }
};

// Called when a command ends. The call may come from inside a transport call, so it should note
// the fact and act on it later.
using Completion = std::function<void(const Ending&)>;

}  // namespace millrace
