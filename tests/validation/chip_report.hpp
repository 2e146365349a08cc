#pragma once

#include <string>
#include <vector>

#include "sim/study/fit/validation.hpp"

namespace millrace::test {

// Markdown: the errors of each group, then the rows of each chip that has not too many.
std::string chip_tables(const std::vector<Validation>& chips);

// SVG: a line for each group, with a mark for each row at simulated over reference.
std::string chip_plot(const std::vector<Validation>& chips);

}  // namespace millrace::test
