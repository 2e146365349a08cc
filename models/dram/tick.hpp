#pragma once

#include <cstdint>
#include <limits>

#include "models/kit/base/units.hpp"

namespace millrace::dram {

// A tick is half a cycle of the command clock, because HBM3 takes row commands on both edges. It is
// signed so that rules can be subtracted.
using Tick = std::int64_t;

inline constexpr Tick ticks_per_cycle = 2;
inline constexpr Tick never = std::numeric_limits<Tick>::max() / 2;

constexpr Tick to_ticks(Cycles cycles) {
  return static_cast<Tick>(cycles.count()) * ticks_per_cycle;
}
// These work by value, since std::max's references and lists compile to branches and loops.
constexpr Tick latest(Tick a, Tick b) {
  return a > b ? a : b;
}
constexpr Tick latest(Tick a, Tick b, Tick c) {
  return latest(latest(a, b), c);
}
// The first rising edge at or after `tick`.
constexpr Tick rising_edge(Tick tick) {
  return (tick + 1) & ~Tick{1};
}
constexpr Cycles to_cycles(Tick tick) {
  return Cycles{static_cast<std::uint64_t>(tick + 1) / ticks_per_cycle};
}

// A direction indexes the arrays that have one element for reads and one for writes.
enum Direction : std::uint8_t { reading, writing };

constexpr Direction opposite(Direction direction) {
  return direction == reading ? writing : reading;
}

}  // namespace millrace::dram
