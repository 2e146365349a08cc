#pragma once

#include <ostream>

#include "sim/result/study/compare.hpp"

namespace millrace {

std::string summary_of(const Comparison& comparison);
void write_json(std::ostream& out, const Comparison& comparison);
// Writes a row for each value, with its section.
void write_csv(std::ostream& out, const Comparison& comparison);

}  // namespace millrace
