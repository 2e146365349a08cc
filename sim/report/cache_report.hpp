#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// A table of the cache's hits and misses, or nothing if no cache was used.
std::string cache_summary(const Result& result);

}  // namespace millrace
