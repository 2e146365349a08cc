#pragma once

#include "sim/workload/scope.hpp"

namespace millrace {

// The fields of a `read` or a `write` of `tensor`.
Accesses read_accesses(const Node& node, const Scope& scope, const View& tensor);

}  // namespace millrace
