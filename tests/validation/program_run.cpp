#include "tests/validation/program_run.hpp"

#include <fmt/core.h>

#include <sys/mman.h>
#include <fstream>
#include <sstream>

#include "sim/io/files/file_descriptor.hpp"
#include "sim/io/process/external_program.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

std::string text_in(const FileDescriptor& file) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/self/fd/{}", file.number())).rdbuf();
  return text.str();
}

}  // namespace

std::string result_of(const Arguments& arguments, const std::string& command) {
  CommandLine words{program_path(), command, "--json", "-"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const FileDescriptor out(memfd_create("out", 0));
  const FileDescriptor err(memfd_create("err", 0));
  if (wait_for_program(start_program(words, out.number(), err.number())) != 0)
    throw std::runtime_error("the run failed. " + text_in(err));
  return text_in(out);
}

}  // namespace millrace::test
