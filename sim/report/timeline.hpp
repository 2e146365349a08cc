#pragma once

#include <ostream>

#include "sim/result/recording.hpp"
#include "sim/result/result.hpp"

namespace millrace {

// Writes timeline.json, which Perfetto opens.
void write_timeline(std::ostream& out, const Config& config, const Result& result,
                    const Recording& recording);

}  // namespace millrace
