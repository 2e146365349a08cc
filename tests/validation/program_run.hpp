#pragma once

#include <string>
#include <vector>

namespace millrace::test {

using Arguments = std::vector<std::string>;

// Returns the JSON result of `millrace run ARGUMENTS`. Throws, with its errors, if the run fails.
std::string result_of(const Arguments& arguments);

}  // namespace millrace::test
