#pragma once

#include <algorithm>

#include "models/host/host_params.hpp"

namespace millrace {

// The host program that drives the device. It launches operations one after another, and runs
// ahead of the device until it has to wait for it.
class HostThread {
 public:
  HostThread() = default;  // The default thread takes no time, for a machine without a host.
  explicit HostThread(const HostParams& params)
      : launch_(to_time(params.launch, params.clock)),
        notice_(to_time(params.notice, params.clock)) {}

  void launch() { time_ += launch_; }
  // Waits for work that ended, or will end, at `end`.
  void wait_for(Time end) { time_ = std::max(time_, end + notice_); }
  void idle_until(Time time) { time_ = std::max(time_, time); }
  // Sets its clock back, for when so much time is taken out of the simulation.
  void rewind(Time time) { time_ -= std::min(time, time_); }
  Time notice() const { return notice_; }
  // The thread's own time, at which the device may start the operation that was launched last.
  Time time() const { return time_; }

 private:
  Time launch_;
  Time notice_;
  Time time_;
};

}  // namespace millrace
