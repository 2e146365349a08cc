#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// The kernel's time wraps around silently after 213 days.
inline constexpr Time longest_run = Time{picoseconds_per_second} * 86'400 * 100;

inline constexpr std::uint64_t most_iterations = 1'000'000;

// This limits a workload that is held in memory whole.
inline constexpr std::size_t most_held_operations = 4'000'000;

}  // namespace millrace
