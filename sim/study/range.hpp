#pragma once

#include "sim/io/json/node.hpp"

namespace millrace {

// The values of {"from": A, "to": B} with a "step" to add or a factor "times", as --set takes them.
std::vector<std::string> read_range(const Node& range);

}  // namespace millrace
