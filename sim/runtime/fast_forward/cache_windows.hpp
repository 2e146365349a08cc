#pragma once

#include "sim/runtime/fast_forward/observer.hpp"

// What a steady window may stand for where L2 is a cache.
namespace millrace {

// Whether the window holds a fair sample of the cache's write-backs. It does without a cache.
bool samples_write_backs(const SteadyWindow& window, const Config& config);

// Whether so many periods, which did this to the cache, asked of DRAM what as many of the window's
// did.
bool miss_alike(const SteadyWindow& window, std::uint64_t periods, const CacheStats& stats);

// Whether so many periods are to be left out without their accesses changing the tags.
bool outgrows_warming(const SteadyWindow& window, std::uint64_t periods, const Config& config);

}  // namespace millrace
