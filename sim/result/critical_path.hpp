#pragma once

#include <array>
#include <optional>

#include "models/kit/base/units.hpp"
#include "models/kit/stats/time_by_cause.hpp"
#include "sim/result/causes.hpp"

namespace millrace {

using PartTimes = std::array<Time, part_count>;

// Returns the part with the most time, the first one in a tie, or none if all are zero.
std::optional<SocPart> bottleneck_of(const PartTimes& times);

// Returns whether a sum of fractional picoseconds equals `time`, apart from rounding.
bool adds_up_to(double picoseconds, Time time);

// A run's time, divided in whole picoseconds among the causes that it waited for.
class CriticalPath {
 public:
  CriticalPath() = default;
  // Throws SimulationError unless `waits` add up to `total`.
  CriticalPath(const TimeByCause& waits, Time total);

  Time operator[](Cause cause) const { return times_[static_cast<std::size_t>(cause)]; }
  Time operator[](SocPart part) const { return by_part()[static_cast<std::size_t>(part)]; }
  PartTimes by_part() const;
  std::optional<SocPart> bottleneck() const { return bottleneck_of(by_part()); }
  Cause main_cause(SocPart part) const;
  std::optional<Cause> bottleneck_cause() const;

 private:
  std::array<Time, cause_slots> times_{};
};

// An operation's critical path, kept compact since there may be millions: it holds only each part's
// time and main cause.
class BriefPath {
 public:
  BriefPath() = default;
  explicit BriefPath(const TimeByCause& waits);

  double total() const;
  // Rounds the parts' times to whole picoseconds that add up to `total`. The audit checks that
  // total() agrees with it.
  PartTimes by_part(Time total) const;
  Cause main_cause(SocPart part) const { return main_[static_cast<std::size_t>(part)]; }
  TimeByCause waits() const;

 private:
  std::array<float, part_count> times_{};
  std::array<Cause, part_count> main_{};
};

}  // namespace millrace
