#pragma once

#include "sim/result/figure_table.hpp"
#include "sim/result/result.hpp"

namespace millrace {

const FigureTable<ChipResult>& chip_figures();

// Null if the machine has one chip.
Json chips_json(const Result& result);

}  // namespace millrace
