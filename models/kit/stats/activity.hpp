#pragma once

#include <algorithm>

#include "models/kit/base/units.hpp"

namespace millrace {

struct TimeSplit {
  Time busy;     // The unit is working.
  Time stalled;  // The unit has a command, and waits for memory.
  Time idle;     // The unit has no command.
};

// Splits all of a unit's time into busy, stalled and idle.
class Activity {
 public:
  // Work may overlap earlier work; the time counts once.
  void work(Time from, Time until) {
    wait_until(from);
    if (until <= accounted_) return;
    split_.busy += until - accounted_;
    accounted_ = until;
  }
  void set_occupied(Time now, bool occupied) {
    wait_until(now);
    occupied_ = occupied;
  }
  TimeSplit split_at(Time end) const {
    Activity closed = *this;
    closed.wait_until(end);
    return closed.split_;
  }

 private:
  void wait_until(Time time) {
    if (time <= accounted_) return;
    (occupied_ ? split_.stalled : split_.idle) += time - accounted_;
    accounted_ = time;
  }

  TimeSplit split_;
  Time accounted_;
  bool occupied_ = false;
};

}  // namespace millrace
