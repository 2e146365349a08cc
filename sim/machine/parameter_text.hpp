#pragma once

#include <string>
#include <utility>

#include "models/kit/base/parameters.hpp"
#include "sim/io/json/node.hpp"

namespace millrace {

// Sets the parameter from `node`, or fails with what is allowed.
void read_value(const Parameter& parameter, const Node& node);

// Returns the present value, in the form that read_value() takes.
JsonPtr value_of(const Parameter& parameter);

// Returns false while a required parameter still has its initial value.
bool has_allowed_value(const Parameter& parameter);

// Returns the least and the most that the parameter allows, as --set takes them and without spaces.
// They are empty for a choice or a list.
std::pair<std::string, std::string> range_of(const Parameter& parameter);

// Describes the range, as in "a power of two from 128 B to 4 KiB".
std::string allowed_values(const Parameter& parameter);

}  // namespace millrace
