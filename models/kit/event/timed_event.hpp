#pragma once

#include <functional>
#include <systemc>

#include "models/kit/base/units.hpp"

namespace millrace {

// This caches the time while events fire, since every packet asks for it and the kernel's answer is
// slow. It is Time::max() otherwise.
inline Time firing_time = Time::max();

inline Time now() {
  if (firing_time != Time::max()) [[likely]]
    return firing_time;
  return Time{sc_core::sc_time_stamp().value()};
}

// The number of events that have fired, which measures the simulator's own work.
std::uint64_t events_fired();

// Runs an action at a requested time. It keeps only its earliest request, so the action must
// request any later time again. Construct it during elaboration.
//
// SystemC leaves the order of simultaneous processes open, and results would depend on it. So all
// events share one method process, which fires simultaneous ones in the order of their requests.
class TimedEvent {
 public:
  explicit TimedEvent(std::function<void()> action);
  TimedEvent(const TimedEvent&) = delete;
  TimedEvent& operator=(const TimedEvent&) = delete;
  // Cancels the pending request. An event's own action must not destroy it.
  ~TimedEvent();

  // `when` must not be in the past. Even if it is now, the action runs only after the caller
  // returns.
  void fire_by(Time when) {
    if (when < due_) set(when);
  }

 private:
  class Dispatcher;

  void set(Time when);

  std::function<void()> action_;
  Dispatcher& dispatcher_;
  Time due_ = Time::max();
  std::uint64_t sequence_ = 0;  // Only the request with this number is still valid.
};

}  // namespace millrace
