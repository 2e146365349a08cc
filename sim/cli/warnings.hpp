#pragma once

#include <iostream>

#include "sim/io/errors.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Says on standard error what the simulation leaves out of the workload's file.
inline void print_warnings(const Workload& workload) {
  for (const std::string& warning : workload.info().warnings) {
    std::cerr << "millrace: warning: " << printable(warning) << '\n';
  }
}

}  // namespace millrace
