#pragma once

#include <iostream>

#include "sim/io/errors.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

inline void print_warning(const std::string& warning) {
  std::cerr << "millrace: warning: " << printable(warning) << '\n';
}

// Says on standard error what the simulation leaves out of the workload's file.
inline void print_warnings(const Workload& workload) {
  for (const std::string& warning : workload.info().warnings) print_warning(warning);
}

}  // namespace millrace
