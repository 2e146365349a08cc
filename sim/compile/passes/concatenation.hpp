#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Where a result is copied into a part of another tensor, has it written there in the first place.
void concatenate_in_place(Program& program, const PassContext& context);

}  // namespace millrace
