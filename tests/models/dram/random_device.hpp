#pragma once

#include <string>

#include "models/kit/base/random.hpp"

namespace millrace::test {

// The arguments of device().
struct DeviceChoice {
  std::string name;
  std::string changes;
};

// Any geometry, command lengths, timings and policy that are accepted, however unrealistic.
DeviceChoice random_device(Random& random);

}  // namespace millrace::test
