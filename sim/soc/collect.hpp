#pragma once

#include "sim/result/result.hpp"

namespace millrace {

class Soc;

// Adds what the machine's modules counted to a result whose time is set.
void collect(const Soc& soc, Result& result);

}  // namespace millrace
