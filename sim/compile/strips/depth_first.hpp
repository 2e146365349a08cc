#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Where the activations between consecutive layers would not fit on chip, takes one strip of the
// image after another through all those layers.
void run_depth_first(Program& program, const PassContext& context);

}  // namespace millrace
