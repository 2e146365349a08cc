#pragma once

#include <string>
#include <vector>

#include "models/dram/dram_command.hpp"
#include "models/dram/dram_params.hpp"

namespace millrace::test {

struct Violation {
  std::string rule;
  std::int64_t half_cycle;
};

// Holds a command log against a device's rules. It is written from the rules alone and shares no
// code with the scheduler: it compares every command with each earlier one that is still near.
std::vector<Violation> check_commands(const DramParams& params, std::vector<DramCommand> log);

}  // namespace millrace::test
