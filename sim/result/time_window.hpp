#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// An interval of a run, which by default is the whole run.
struct TimeWindow {
  Time from;
  Time until = Time::max();

  bool operator==(const TimeWindow&) const = default;
  bool touches(Time start, Time end) const {
    return start < until && (end > from || start >= from);
  }
};

}  // namespace millrace
