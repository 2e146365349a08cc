#pragma once

#include <functional>
#include <systemc>

#include "models/kit/units.hpp"

namespace millrace {

inline Time now() {
  return Time{sc_core::sc_time_stamp().value()};
}

// A method process that sleeps until it is needed. It keeps only its earliest request, so the
// action must ask again for whatever is still ahead. Construct it during elaboration.
class Alarm {
 public:
  explicit Alarm(std::function<void()> action);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  // `when` is not in the past. For the present, the action runs in the next delta cycle.
  void ring_by(Time when) {
    if (when < due_) set(when);
  }

 private:
  void set(Time when);

  sc_core::sc_event event_;
  Time due_ = Time::max();
};

}  // namespace millrace
