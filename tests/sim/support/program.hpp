#pragma once

#include <string>
#include <vector>

namespace millrace::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Runs the built program in the scratch folder. Its output goes to `output` if that is given.
Outcome run_program(const std::vector<std::string>& arguments, const std::string& output = "");

}  // namespace millrace::test
