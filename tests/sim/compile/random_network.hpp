#pragma once

#include "models/kit/base/random.hpp"
#include "tests/sim/support/lab.hpp"

namespace millrace::test {

// A small network whose tensors are left to the compiler, on `generic` with random sizes and
// choices. Its result is the tensor "out".
Experiment random_network(Random& random);

}  // namespace millrace::test
