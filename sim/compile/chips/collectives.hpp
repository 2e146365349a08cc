#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Turns the collectives into exchanges and sums, and each send and receive into an exchange.
void lower_collectives(Program& program, const PassContext& context);

}  // namespace millrace
