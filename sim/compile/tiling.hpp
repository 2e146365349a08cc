#pragma once

#include <memory>

#include "sim/compile/worker.hpp"

namespace millrace {

// Cuts a compute operation into tiles that fit L1, gives each worker a run of them, and makes
// their loads, computation and stores. Buffers rotate; data hazards on them do the rest.
std::unique_ptr<Lowering> tile_operation(CompileContext& context, const Operation& op,
                                         const std::vector<Worker>& workers);

}  // namespace millrace
