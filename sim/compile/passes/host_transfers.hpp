#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Puts an upload before the first use of each input and a download after the last write of each
// output, for those whose place is left to the compiler.
void add_host_transfers(Program& program, const PassContext& context);

}  // namespace millrace
