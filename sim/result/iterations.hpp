#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// Works out the rate and the latencies from `result.ops`. Iteration i ran on instance i modulo
// `instances`.
IterationsResult summarise_iterations(const Result& result, std::uint64_t instances);

}  // namespace millrace
