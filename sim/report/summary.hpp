#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// Summarises a result for the terminal. It leaves out unused parts, and long tables' less busy
// rows.
std::string summary_of(const Result& result);

// Returns " (NAME=VALUE, ...)", or nothing for a workload without parameters.
std::string params_text(const WorkloadInfo& workload);

}  // namespace millrace
