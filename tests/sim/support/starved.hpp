#pragma once

#include <string>
#include <vector>

#include "sim/result/causes.hpp"

namespace millrace::test {

// A member of a trace's `ops`, with its comma.
std::string copy(const std::string& from, const std::string& to);
// A whole trace, from one memory to another.
std::string one_copy(const std::string& from, const std::string& to,
                     const std::string& bytes = "262144");

// The plain machine with settings that starve it on a workload, and what is then to blame.
struct Starved {
  Cause cause;
  std::string workload;
  std::vector<std::string> settings;
  std::string cure;  // the resource whose doubling helps most
};

// Every part, in its bandwidth and in its delays.
std::vector<Starved> starved_machines();

}  // namespace millrace::test
