#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// Summarises a result on one screen: the time and what limited it, then the main figures.
std::string summary_of(const Result& result);
// Opens in the same way, and has every table. It leaves out unused parts, and the less busy rows of
// long tables.
std::string full_summary_of(const Result& result);

// Returns " (NAME=VALUE, ...)", or nothing for a workload without parameters.
std::string params_text(const WorkloadInfo& workload);

}  // namespace millrace
