#pragma once

#include <string>

#include "sim/result/study/study_result.hpp"

namespace millrace {

// The summary gives the best points of each workload, its Pareto front, and the points that broke a
// budget or failed.
std::string summary_of(const StudyResult& result);

}  // namespace millrace
