#pragma once

#include <string>
#include <vector>

#include "sim/io/process/external_program.hpp"

namespace millrace::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Starts a program in the scratch folder. Words of the form NAME=VALUE before it set variables.
pid_t start_in_scratch(CommandLine words, int output, int errors);
// Runs a program there to its end. Its output goes to the device `output` if that is given.
Outcome run_in_scratch(const CommandLine& words, const std::string& output = "");
// Runs the built millrace in the same way.
Outcome run_program(const std::vector<std::string>& arguments, const std::string& output = "");

}  // namespace millrace::test
