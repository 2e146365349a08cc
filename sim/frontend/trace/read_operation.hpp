#pragma once

#include "sim/frontend/trace/scope.hpp"

namespace millrace {

// Reads one member of `ops`, other than a `repeat`, and checks its shapes.
Operation read_operation(const Node& node, const Scope& scope, Labels& labels);

// Reads only `name`, `part_of`, `stream` and `after`, as a repeat or a call has them. The name
// becomes its label.
Operation read_order(const Node& node, const Scope& scope, Labels& labels);

}  // namespace millrace
