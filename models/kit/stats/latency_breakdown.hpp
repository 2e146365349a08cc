#pragma once

#include <algorithm>
#include <optional>

#include "models/kit/base/units.hpp"
#include "models/kit/stats/time_by_cause.hpp"

namespace millrace {

// The latency, in its own cycles, that a requester is expected to hide in an on-chip block.
inline constexpr Cycles ordinary_cycles = 20_cycles;

// Since when every packet that came to a queue had to wait.
class Backlog {
 public:
  Time note(Time arrival, bool waited) {
    if (!waited) since_ = arrival;
    return since_;
  }

 private:
  Time since_;
};

// What one packet met on its way, as the blocks that it passed wrote it down, in picoseconds.
// A block leaves out the time for which a later one held it up. That time goes to the queues that
// the packet met afterwards, so back-pressure is charged to its cause.
class LatencyBreakdown {
 public:
  void begin(Time issued);

  // It waited for other packets.
  void queue(Cause cause, double wait, Time backlog_since) {
    held_.add(cause, wait);
    if (wait > 0 && backlog_since <= issued_) is_saturated_ = true;
  }
  // It had a resource to itself.
  void serve(Cause cause, double time) {
    pass(cause, time);
    occupy(cause, time);
  }
  // As that, while it was on its way elsewhere.
  void occupy(Cause cause, double time) {
    if (time <= longest_service_) return;
    longest_service_ = time;
    longest_server_ = cause;
  }
  // Time that holds no resource. More packets in flight should hide the `ordinary` part of it.
  void travel(Cause cause, double latency, double ordinary) {
    pass(cause, std::min(latency, ordinary));
    held_.add(cause, latency - ordinary);
  }
  // It waited for an earlier packet of its sender, whose own breakdown tells why.
  void excuse(double time) { excused_ += time; }

  // It waited for one of a few slots, such as a tag, and its latency keeps that slot taken.
  void enter_slot(Cause cause) {
    slot_ = cause;
    is_saturated_ = true;
  }
  void leave_slot() { slot_.reset(); }
  // It spent `time` waiting for another packet, which has just ended.
  void follow(const LatencyBreakdown& other, double time, Time end);

  // These two explain the `gap` from its sender's previous completion until its own, at `end`.
  // The first returns how much of it standing queues explain, and the second takes the rest. If the
  // packet waited for room among those in flight, its ordinary latency is the fault of `window`.
  double blame_queues(TimeByCause& waits, double gap, Time end) const;
  void blame_the_way(TimeByCause& waits, double gap, Time end, std::optional<Cause> window) const;
  // Adds `time` in the proportions of all that it met.
  void share_out(TimeByCause& waits, double time, Time end) const;

 private:
  void pass(Cause cause, double time) {
    if (slot_) {
      held_.add(*slot_, time);
    } else {
      transit_.add(cause, time);
    }
  }
  // With back-pressure.
  double held_until(Time end) const;
  void divide(TimeByCause& waits, double time, double held, std::optional<Cause> window) const;

  Time issued_;
  TimeByCause held_;     // what no number of packets in flight is expected to hide
  TimeByCause transit_;  // the rest
  double excused_ = 0;
  double longest_service_ = 0;
  Cause longest_server_{};
  std::optional<Cause> slot_;
  bool is_saturated_ = false;  // it met a queue that had not run dry since it was issued
};

// Accounts for the time of a unit with many packets in flight: each completion explains the time
// since the one before.
class StallAccount {
 public:
  void open(Time now) {
    waits_.clear();
    since_ = until_ = now;
  }
  // `delay` is time for which `cause` kept the packet from being issued. What is charged is taken
  // off it.
  void charge(const LatencyBreakdown& breakdown, Time now, Cause cause, double& delay,
              std::optional<Cause> window);

  Time since() const { return since_; }
  const TimeByCause& waits() const { return waits_; }

 private:
  TimeByCause waits_;
  Time since_, until_;
};

}  // namespace millrace
