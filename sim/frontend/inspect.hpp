#pragma once

#include "sim/ir/model_info.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Returns a workload's sizes, for which it may have to read all of it. Where it is not a model from
// a Hugging Face config, its weights are the tensors of that role and those that it only reads.
ModelInfo inspect(Workload& workload);

}  // namespace millrace
