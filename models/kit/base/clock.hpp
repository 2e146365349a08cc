#pragma once

#include <numeric>
#include <variant>

#include "models/kit/base/units.hpp"

namespace millrace {

// Converts between cycles and time. The period is an exact fraction, so edges never drift.
// It is arithmetic only: nothing ticks.
class Clock {
 public:
  constexpr Clock() = default;  // The default is 1 GHz.
  static constexpr Clock from_hertz(std::uint64_t hertz) {
    const std::uint64_t common = std::gcd(picoseconds_per_second, hertz);
    return {picoseconds_per_second / common, hertz / common};
  }
  static constexpr Clock from_period(Time period) { return {period.count(), 1}; }

  constexpr std::uint64_t hertz() const {
    return scale_down(picoseconds_per_second, cycles_, picoseconds_);
  }
  constexpr double gigahertz() const {
    return 1e3 * static_cast<double>(cycles_) / static_cast<double>(picoseconds_);
  }

  constexpr double period_ps() const {
    return static_cast<double>(picoseconds_) / static_cast<double>(cycles_);
  }

  // The time of an edge, rounded up to a picosecond.
  constexpr Time time_of(Cycles edge) const {
    if (cycles_ == 1) return Time{edge.count() * picoseconds_};
    return Time{scale_up(edge.count(), picoseconds_, cycles_)};
  }
  // The first edge later than `time`.
  constexpr Cycles edge_after(Time time) const {
    if (cycles_ == 1) return Cycles{time.count() / picoseconds_ + 1};
    return Cycles{scale_down(time.count(), cycles_, picoseconds_) + 1};
  }
  // The first edge at or later than `time`.
  constexpr Cycles edge_from(Time time) const {
    return time == Time{} ? Cycles{} : edge_after(time - 1_ps);
  }

  constexpr bool operator==(const Clock&) const = default;

 private:
  constexpr Clock(std::uint64_t picoseconds, std::uint64_t cycles)
      : picoseconds_(picoseconds), cycles_(cycles) {}

  std::uint64_t picoseconds_ = 1000;
  std::uint64_t cycles_ = 1;
};

// A delay as its user gave it: as a time, or in cycles of the block's clock.
using Delay = std::variant<Cycles, Time>;

constexpr Cycles to_cycles(Delay delay, Clock clock) {
  if (const auto* time = std::get_if<Time>(&delay)) return clock.edge_from(*time);
  return std::get<Cycles>(delay);
}

constexpr Time to_time(Delay delay, Clock clock) {
  if (const auto* cycles = std::get_if<Cycles>(&delay)) return clock.time_of(*cycles);
  return std::get<Time>(delay);
}

}  // namespace millrace
