#pragma once

#include <ostream>

#include "sim/study/check/check.hpp"

namespace millrace {

std::string summary_of(const CheckResult& result);
void write_json(std::ostream& out, const CheckResult& result);
// Writes a test case for each point.
void write_junit(std::ostream& out, const CheckResult& result);

}  // namespace millrace
