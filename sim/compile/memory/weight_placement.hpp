#pragma once

#include "sim/compile/memory/program_plan.hpp"

namespace millrace {

// Places the weights that are left to the compiler, greedily in the order of the operations: in a
// memory of `weights_in`, or else at home. Returns a bound view of each.
std::vector<View> place_weights(const ProgramPlan& plan, const CompileContext& context,
                                std::size_t instances);

}  // namespace millrace
