#pragma once

#include <string>

namespace millrace {

// The page docs/reference/metrics.md.
std::string metric_reference();

}  // namespace millrace
