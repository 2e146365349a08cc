#pragma once

#include <vector>

#include "sim/result/result.hpp"
#include "sim/runtime/chips/chip_choice.hpp"

namespace millrace {

// Makes the result of a run from those of the chips that `choice` simulates. Its memories, links
// and requesters are chip 0's, and it lists the operations of each chip whose work is its own.
Result join_results(std::vector<Result> simulated, const Config& config,
                    const Parallelism& parallelism, const ChipChoice& choice);

}  // namespace millrace
