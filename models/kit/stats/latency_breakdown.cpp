#include "models/kit/stats/latency_breakdown.hpp"

namespace millrace {

void LatencyBreakdown::begin(Time issued) {
  issued_ = issued;
  held_.clear();
  transit_.clear();
  excluded_ = longest_service_ = 0;
  slot_.reset();
  is_saturated_ = false;
}

void LatencyBreakdown::inherit(const LatencyBreakdown& other, double time, Time end) {
  const double held = other.held_until(end);
  const double whole = held + other.transit_.total();
  if (time <= 0 || whole <= 0) return;
  held_.add_like(other.held_, time * held / whole);
  if (slot_) {
    held_.add(*slot_, time * other.transit_.total() / whole);
  } else {
    transit_.add(other.transit_, time / whole);
  }
  occupy(other.longest_server_, std::min(other.longest_service_, time));
  is_saturated_ |= other.is_saturated_;
}

double LatencyBreakdown::held_until(Time end) const {
  if (held_.total() == 0) return 0;
  return std::max(held_.total(), (end - issued_).real() - transit_.total() - excluded_);
}

double LatencyBreakdown::charge_queues(TimeByCause& waits, double gap, Time end) const {
  if (!is_saturated_) return 0;
  const double taken = std::min(gap, held_until(end));
  waits.add_like(held_, taken);
  return taken;
}

void LatencyBreakdown::charge_path(TimeByCause& waits, double gap, Time end,
                                   std::optional<Cause> window) const {
  if (gap <= 0) return;
  // Overlapping packets cannot complete closer together than their longest service time.
  const double held = held_until(end);
  const double unexplained = (end - issued_).real() - (is_saturated_ ? held : 0);
  if (window || gap < unexplained) {
    const double service = std::min(gap, longest_service_);
    waits.add(longest_server_, service);
    gap -= service;
  }
  divide(waits, gap, is_saturated_ && transit_.total() > 0 ? 0 : held, window);
}

void LatencyBreakdown::apportion(TimeByCause& waits, double time, Time end) const {
  divide(waits, time, held_until(end), std::nullopt);
}

void LatencyBreakdown::divide(TimeByCause& waits, double time, double held,
                              std::optional<Cause> window) const {
  if (time <= 0) return;
  const double of_queues = held == 0 ? 0 : time * held / (held + transit_.total());
  waits.add_like(held_, of_queues);
  if (window || transit_.total() == 0) {
    waits.add(window.value_or(longest_server_), time - of_queues);
  } else {
    waits.add_like(transit_, time - of_queues);
  }
}

void StallAccount::charge(const LatencyBreakdown& breakdown, Time now, Cause cause, double& delay,
                          std::optional<Cause> window) {
  double gap = (now - until_).real();
  if (gap == 0) return;
  until_ = now;
  // Behind a saturated queue, a packet that was issued earlier would only have waited longer.
  gap -= breakdown.charge_queues(waits_, gap, now);
  if (gap <= 0) return;
  if (delay > 0) {
    const double delayed = std::min(gap, delay);
    waits_.add(cause, delayed);
    delay -= delayed;
    gap -= delayed;
  }
  breakdown.charge_path(waits_, gap, now, window);
}

}  // namespace millrace
