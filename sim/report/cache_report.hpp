#pragma once

#include <string>

#include "sim/soc/result.hpp"

namespace millrace {

// Nothing unless a cache was used.
std::string cache_summary(const Result& result);

}  // namespace millrace
