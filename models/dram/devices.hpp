#pragma once

#include <string>
#include <vector>

#include "models/dram/dram_params.hpp"

namespace millrace {

// The devices of configs/dram, which the build compiles in.
std::vector<std::string> dram_device_names();
// Returns one channel of a device, with the default controller. Throws a ParameterError for an
// unknown name.
DramParams dram_device(const std::string& name);

}  // namespace millrace
