#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// Summarises a result on one screen: the time and what limited it, then the main figures.
std::string summary_of(const Result& result);
// Opens in the same way, and has every table. It leaves out unused parts, and the less busy rows of
// long tables.
std::string full_summary_of(const Result& result);

// Returns the subject with the workload's parameters, and an empty line below.
std::string title_of(const std::string& subject, const WorkloadInfo& workload);

}  // namespace millrace
