#pragma once

#include "sim/ir/model_info.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// As `open_workload`, but a Hugging Face config gives only its `info`, and no statements.
std::unique_ptr<Workload> open_to_inspect(const std::string& name,
                                          const std::vector<std::string>& params);

// Returns a workload's sizes, for which it may have to read all of it. Where it is not a model from
// a Hugging Face config, its weights are the tensors of that role and those that it only reads.
ModelInfo inspect(Workload& workload);

}  // namespace millrace
