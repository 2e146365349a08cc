#pragma once

#include <string>

#include "sim/io/json/json.hpp"

namespace millrace {

// On one line, unless it is indented. A name from a user's file may not be UTF-8, so bad bytes are
// replaced instead of refused.
std::string json_text(const Json& value, int indent = -1);

}  // namespace millrace
