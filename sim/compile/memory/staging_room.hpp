#pragma once

#include <functional>

#include "sim/compile/memory/program_plan.hpp"

namespace millrace {

// A temporary in L2 spares DRAM its own bytes, but takes room in which the products of its lifetime
// could keep an operand. Returns whether DRAM would have more to do with it there. `memory_of`
// tells where a tensor lies, if it has a place yet.
bool crowds_out_staging(const ProgramPlan& plan, const CompileContext& context,
                        const Tensor& tensor,
                        const std::function<std::optional<MemoryId>(const Tensor&)>& memory_of);

}  // namespace millrace
