#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// A part of a run; by default, all of it.
struct TimeWindow {
  Time from;
  Time until = Time::max();

  bool operator==(const TimeWindow&) const = default;
  bool touches(Time start, Time end) const {
    return start < until && (end > from || start >= from);
  }
};

}  // namespace millrace
