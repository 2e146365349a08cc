#pragma once

#include <ostream>

#include "sim/study/explain/explain.hpp"

namespace millrace {

std::string summary_of(const Explanation& explanation);
void write_json(std::ostream& out, const Explanation& explanation);

}  // namespace millrace
