#include "tests/sim/support/program.hpp"

#include <fcntl.h>

#include "sim/io/files/file_descriptor.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {

pid_t start_in_scratch(CommandLine words, int output, int errors) {
  words.insert(words.begin(), {"/usr/bin/env", "-C", scratch_folder()});
  return start_program(std::move(words), output, errors);
}

Outcome run_in_scratch(const CommandLine& words, const std::string& output) {
  const std::string out = write_scratch("stdout", "");
  const std::string err = write_scratch("stderr", "");
  const FileDescriptor out_file(
      ::open((output.empty() ? out : output).c_str(), O_WRONLY | O_CLOEXEC));
  const FileDescriptor err_file(::open(err.c_str(), O_WRONLY | O_CLOEXEC));
  const int status =
      wait_for_program(start_in_scratch(words, out_file.number(), err_file.number()));
  return {status, read_whole(out), read_whole(err)};
}

Outcome run_program(const std::vector<std::string>& arguments, const std::string& output) {
  CommandLine words{program_path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_in_scratch(words, output);
}

}  // namespace millrace::test
