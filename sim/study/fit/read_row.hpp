#pragma once

#include <filesystem>

#include "sim/io/json/node.hpp"
#include "sim/study/fit/measurements.hpp"

namespace millrace {

// Reads one row, apart from the row that it is relative to. Its paths hold from `folder`.
Measurement read_measurement(const Node& node, const std::filesystem::path& folder);

}  // namespace millrace
