#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// The kernel's time wraps around silently after 213 days.
inline constexpr Time longest_run = Time{picoseconds_per_second} * 86'400 * 100;

inline constexpr std::uint64_t most_iterations = 1'000'000;

// This limits a workload that is held in memory whole.
inline constexpr std::size_t most_held_operations = 4'000'000;

// A run takes about this much of the computer's memory, by its peak resident size. An operation
// takes from 2.4 to 4.1 kB with the copies that the compiler's passes make.
inline constexpr Bytes idle_program_size{14'000'000};
inline constexpr Bytes held_operation_size{3'000};
inline constexpr Bytes held_tensor_size{500};
inline constexpr Bytes result_row_size{200};

}  // namespace millrace
