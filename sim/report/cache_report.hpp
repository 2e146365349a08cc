#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// Returns a table of the cache's hits and misses, or an empty text if no cache was used.
std::string cache_summary(const Result& result);

}  // namespace millrace
