#pragma once

#include "sim/frontend/trace/scope.hpp"

namespace millrace {

// The fields of a `read` or a `write` of `tensor`.
Accesses read_accesses(const Node& node, const Scope& scope, const View& tensor);

// Those of a copy by a core: only `size` and `in_flight`.
Accesses read_access_limits(const Node& node, const Scope& scope);

// Whether the seed of a `read` or a `write` decides which places it accesses, and not only their
// order.
bool draws_its_places(const Operation& op);

}  // namespace millrace
