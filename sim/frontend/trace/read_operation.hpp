#pragma once

#include "sim/frontend/trace/scope.hpp"

namespace millrace {

// One member of `ops`, other than a `repeat`, with its shapes checked.
Operation read_operation(const Node& node, const Scope& scope);

// The fields that a `repeat` takes too: `name`, `part_of`, `stream` and `after`.
void read_order(const Node& node, const Scope& scope, Operation& op);

}  // namespace millrace
