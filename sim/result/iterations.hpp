#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// From the rows of `ops`. Iteration i ran on instance i modulo `instances`.
IterationsResult summarise_iterations(const Result& result, std::uint64_t instances);

}  // namespace millrace
