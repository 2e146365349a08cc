#pragma once

#include <functional>
#include <systemc>

#include "models/kit/base/units.hpp"

namespace millrace {

// While alarms ring, their time: every packet asks for it often, and the kernel is slow to tell.
inline Time firing_time = Time::max();

inline Time now() {
  if (firing_time != Time::max()) [[likely]]
    return firing_time;
  return Time{sc_core::sc_time_stamp().value()};
}

// How many actions have run: a measure of the simulator's own work.
std::uint64_t events_fired();

// Runs an action when it is needed. It keeps only its earliest request, so the action must ask
// again for whatever is still ahead. Construct it during elaboration.
//
// SystemC leaves the order of simultaneous processes open, and results would depend on it. So all
// alarms share one method process, which rings those of one time in the order they were set.
class TimedEvent {
 public:
  explicit TimedEvent(std::function<void()> action);
  TimedEvent(const TimedEvent&) = delete;
  TimedEvent& operator=(const TimedEvent&) = delete;
  // Withdraws its requests. Its own action must not destroy it.
  ~TimedEvent();

  // `when` is not in the past. Even for the present, the action runs only after the caller returns.
  void fire_by(Time when) {
    if (when < due_) set(when);
  }

 private:
  class Dispatcher;

  void set(Time when);

  std::function<void()> action_;
  Dispatcher& dispatcher_;
  Time due_ = Time::max();
  std::uint64_t ticket_ = 0;  // of the request that stands
};

}  // namespace millrace
