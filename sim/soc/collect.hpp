#pragma once

#include "sim/result/result.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {

// Adds what the machine's modules counted to a result whose time is set.
void collect(const Soc& soc, const Tally& tally, Result& result);

}  // namespace millrace
