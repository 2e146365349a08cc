#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace millrace {

// Nothing unless a cache was used.
std::string cache_summary(const Result& result);

}  // namespace millrace
