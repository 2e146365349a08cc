#pragma once

#include <ostream>

#include "sim/result/study/study_result.hpp"

namespace millrace {

// Both write a row for each point, in the study's order.
void write_csv(std::ostream& out, const StudyResult& result);
void write_json(std::ostream& out, const StudyResult& result);

}  // namespace millrace
