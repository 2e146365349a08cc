#pragma once

#include "sim/ir/workload.hpp"

namespace millrace {

// A workload that has been read to its end, for the passes that look ahead.
struct Program {
  Declarations tensors;
  std::vector<Operation> ops;
};

// Gathers `first` and all that follows it in the workload.
Program read_program(Statement first, Workload& workload);

}  // namespace millrace
