#pragma once

#include <string>
#include <vector>

namespace millrace::test {

using Arguments = std::vector<std::string>;

// Returns the JSON result of `millrace COMMAND ARGUMENTS`. Throws, with its errors, if that fails.
std::string result_of(const Arguments& arguments, const std::string& command = "run");

}  // namespace millrace::test
