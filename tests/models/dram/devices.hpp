#pragma once

#include <array>
#include <string>

#include "models/dram/dram_params.hpp"

namespace millrace::test {

inline constexpr std::array shipped_devices = {
    "ddr4-3200", "ddr5-4800",   "lpddr4x-4266", "lpddr5-6400",  "hbm2-2000",
    "hbm3-6400", "gddr6-14000", "ddr5-6400",    "lpddr5x-8533", "hbm2e-3200",
    "hbm3-5200", "hbm3e-9600",  "hbm4-8000"};

// One channel of a device in configs/dram, with the default controller. `changes` sets other
// values, as in "channels=8 timing.CL=30 mapping=byte/column/bank/row".
DramParams device(const std::string& name, const std::string& changes = "");

}  // namespace millrace::test
