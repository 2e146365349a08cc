#pragma once

#include "sim/result/figure_table.hpp"
#include "sim/result/study/bench_point.hpp"

namespace millrace {

// Declares the keys of a point in bench.json, which are also the columns of bench.csv.
const FigureTable<BenchResult>& bench_figures();

}  // namespace millrace
