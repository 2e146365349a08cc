#pragma once

#include "sim/cli/commands.hpp"

namespace millrace {

// `jobs` is the most simulations at a time, or 0 for one on each processor.
void explain_command(const Arguments& arguments);

}  // namespace millrace
