#pragma once

#include <string>

namespace millrace {

// Returns the text of docs/reference/metrics.md.
std::string metric_reference();

}  // namespace millrace
