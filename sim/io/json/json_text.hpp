#pragma once

#include <string>

#include "sim/io/json/json.hpp"

namespace millrace {

// Writes a value on one line, unless `indent` is given. A name from a user's file may not be UTF-8,
// so bad bytes are replaced instead of refused.
std::string json_text(const Json& value, int indent = -1);

// Writes a value as it stands after the = of a flag, where a text has no quotes.
std::string argument_text(const Json& value);

}  // namespace millrace
