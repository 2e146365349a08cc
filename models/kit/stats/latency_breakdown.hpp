#pragma once

#include <algorithm>
#include <optional>

#include "models/kit/base/units.hpp"
#include "models/kit/stats/time_by_cause.hpp"

namespace millrace {

// A requester is expected to hide this much latency of an on-chip block, in that block's cycles.
inline constexpr Cycles ordinary_cycles = 20_cycles;

// Tracks a queue's busy period: the time since which every arriving packet has had to wait.
class Backlog {
 public:
  Time note(Time arrival, bool waited) {
    if (!waited) since_ = arrival;
    return since_;
  }

 private:
  Time since_;
};

// Splits one packet's latency by cause, in picoseconds. Each block on the packet's path adds its
// part, and leaves out the time for which a later block held it up. That time goes to the queues
// that the packet met afterwards, so back-pressure is charged to its source.
class LatencyBreakdown {
 public:
  void begin(Time issued);

  // Records a wait for other packets.
  void queue(Cause cause, double wait, Time backlog_since) {
    held_.add(cause, wait);
    if (wait > 0 && backlog_since <= issued_) is_saturated_ = true;
  }
  // Records time in which the packet had a resource to itself.
  void serve(Cause cause, double time) {
    pass(cause, time);
    occupy(cause, time);
  }
  // Records the use of a resource that adds no latency, because it overlaps other steps.
  void occupy(Cause cause, double time) {
    if (time <= longest_service_) return;
    longest_service_ = time;
    longest_server_ = cause;
  }
  // Records latency that holds no resource. More packets in flight should hide its `ordinary` part.
  void travel(Cause cause, double latency, double ordinary) {
    pass(cause, std::min(latency, ordinary));
    held_.add(cause, latency - ordinary);
  }
  // Excludes a wait for an earlier packet of the same sender, whose own breakdown explains it.
  void exclude(double time) { excluded_ += time; }

  // Records that the packet waited for a scarce slot, such as a tag. Until leave_slot(), its
  // latency is charged to `cause`, because it keeps the slot taken.
  void enter_slot(Cause cause) {
    slot_ = cause;
    is_saturated_ = true;
  }
  void leave_slot() { slot_.reset(); }
  // Records `time` spent waiting for another packet that ended at `end`, with that packet's causes.
  void inherit(const LatencyBreakdown& other, double time, Time end);

  // These two explain the `gap` from the sender's previous completion until this packet's, at
  // `end`. The first charges saturated queues and returns how much they explain; the second charges
  // the rest. If the packet waited for room among those in flight, its ordinary latency goes to
  // `window`.
  double charge_queues(TimeByCause& waits, double gap, Time end) const;
  void charge_path(TimeByCause& waits, double gap, Time end, std::optional<Cause> window) const;
  // Adds `time` to `waits`, split in the proportions of this breakdown.
  void apportion(TimeByCause& waits, double time, Time end) const;

 private:
  void pass(Cause cause, double time) {
    if (slot_) {
      held_.add(*slot_, time);
    } else {
      transit_.add(cause, time);
    }
  }
  // The time for which the packet was held up, including back-pressure.
  double held_until(Time end) const;
  void divide(TimeByCause& waits, double time, double held, std::optional<Cause> window) const;

  Time issued_;
  TimeByCause held_;     // time that no number of packets in flight is expected to hide
  TimeByCause transit_;  // time that more packets in flight would hide
  double excluded_ = 0;
  double longest_service_ = 0;
  Cause longest_server_{};
  std::optional<Cause> slot_;
  bool is_saturated_ = false;  // The packet met a queue that had not emptied since its issue.
};

// Accounts for the time of a unit with many packets in flight: each completion explains the time
// since the one before.
class StallAccount {
 public:
  void open(Time now) {
    waits_.clear();
    since_ = until_ = now;
  }
  // Charges the time since the previous completion. `cause` kept the packet from being issued for
  // `delay`, which is reduced by what is charged to it.
  void charge(const LatencyBreakdown& breakdown, Time now, Cause cause, double& delay,
              std::optional<Cause> window);

  Time since() const { return since_; }
  const TimeByCause& waits() const { return waits_; }

 private:
  TimeByCause waits_;
  Time since_, until_;
};

}  // namespace millrace
