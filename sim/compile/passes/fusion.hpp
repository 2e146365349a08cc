#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Makes a vector operation a `then` step of the operation whose result only it reads.
void fuse_steps(Program& program, const PassContext& context);

}  // namespace millrace
