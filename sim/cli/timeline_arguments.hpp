#pragma once

#include "sim/cli/commands.hpp"
#include "sim/result/recording.hpp"

namespace millrace {

// Throws InputError for a bad --timeline-window or --timeline-slices.
TimelineOptions timeline_options(const Arguments& arguments);

}  // namespace millrace
