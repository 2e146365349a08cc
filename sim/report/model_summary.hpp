#pragma once

#include <string>

#include "sim/ir/model_info.hpp"
#include "sim/result/result.hpp"

// These parts of the terminal's output speak in a model's own terms.
namespace millrace {

// What `inspect` prints below the workload's name.
std::string size_summary(const ModelInfo& model);

// These are empty for a run that has nothing of the sort.
std::string token_summary(const Result& result);
std::string footprint_summary(const Result& result);
std::string kind_summary(const Result& result);

}  // namespace millrace
