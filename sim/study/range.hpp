#pragma once

#include "sim/io/json/node.hpp"

namespace millrace {

// Lists the values of {"from": A, "to": B}, which has a "step" to add or a factor "times". Each is
// written as --set takes it.
std::vector<std::string> read_range(const Node& range);

}  // namespace millrace
