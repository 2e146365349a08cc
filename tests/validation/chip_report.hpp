#pragma once

#include "tests/validation/chip.hpp"

namespace millrace::test {

// Markdown: the errors of each group, then every row of each chip.
std::string chip_tables(const std::vector<ChipComparison>& chips);

// SVG: a line for each group, with a mark for each row at simulated over reference.
std::string chip_plot(const std::vector<ChipComparison>& chips);

}  // namespace millrace::test
