#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// The decoding attentions of one row, as for sequences of several lengths, run side by side. Each
// alone would split its keys over all cores, so this sets their `split_k` to fill the cores
// together.
void split_attentions(Program& program, const PassContext& context);

}  // namespace millrace
