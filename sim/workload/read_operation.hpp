#pragma once

#include "sim/workload/scope.hpp"

namespace millrace {

// One member of `ops`, other than a `repeat`, with its shapes checked.
Operation read_operation(const Node& node, const Scope& scope);

}  // namespace millrace
