#pragma once

#include "models/dram/dram_params.hpp"

// Some timings contain others, as RC does RAS, and so cannot be shorter than those.

namespace millrace::dram {

// Throws a ParameterError for a timing that is shorter than one that it contains.
void check_floors(const DramTimingParams& timing);

// Lengthens each timing that is unchanged from `before`, if a changed timing that it contains has
// outgrown it.
void follow_changes(DramTimingParams& timing, const DramTimingParams& before);

}  // namespace millrace::dram
