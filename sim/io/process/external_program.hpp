#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace millrace {

// A program, which is looked for on the PATH, and its arguments. No shell reads these words.
using CommandLine = std::vector<std::string>;

// Starts a program that has no input and writes its output and its errors to these descriptors.
// Throws std::system_error if it cannot be started.
pid_t start_program(CommandLine words, int output, int errors);

// Waits for a program to end. Returns its exit status, or -1 if a signal ended it.
int wait_for_program(pid_t program);

struct ProgramOutput {
  int status;
  std::string text;  // its output and its errors, in the order in which it wrote them
};

// Runs a program to its end and collects what it prints.
ProgramOutput capture_program(CommandLine words);

}  // namespace millrace
