#include "tests/benchmark/process.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "sim/io/files/file_descriptor.hpp"
#include "sim/io/process/external_program.hpp"
#include "tests/sim/support/scratch.hpp"

namespace millrace::test {
namespace {

void run_to_files(const Command& command, const std::string& out, const std::string& err) {
  const FileDescriptor out_file(::open(out.c_str(), O_WRONLY | O_CLOEXEC));
  const FileDescriptor err_file(::open(err.c_str(), O_WRONLY | O_CLOEXEC));
  wait_for_program(start_program(command, out_file.number(), err_file.number()));
}

std::string end_of(const std::string& text) {
  return text.substr(text.size() - std::min<std::size_t>(text.size(), 600));
}

}  // namespace

Run run_once(const Command& command) {
  const std::string out = write_scratch("run/stdout", "");
  const std::string err = write_scratch("run/stderr", "");
  const std::string report = write_scratch("run/report", "");
  Command timed{sibling_program("stopwatch"), report};
  timed.insert(timed.end(), command.begin(), command.end());
  run_to_files(timed, out, err);

  int status = 0;
  double seconds = 0, kib = 0;
  if (!(std::istringstream(read_whole(report)) >> status >> seconds >> kib))
    throw std::runtime_error(fmt::format("could not time: {}", fmt::join(command, " ")));
  if (status != 0) {
    const bool exited = WIFEXITED(status);
    throw std::runtime_error(fmt::format("{}\nended with {} {}:\n{}{}", fmt::join(command, " "),
                                         exited ? "status" : "signal",
                                         exited ? WEXITSTATUS(status) : WTERMSIG(status),
                                         end_of(read_whole(out)), end_of(read_whole(err))));
  }
  return {{seconds, kib / 1024}, read_whole(out)};
}

Run best_of(const Command& command, Repeats repeats) {
  Run best = run_once(command);
  double spent = best.cost.seconds;
  for (int runs = 1; repeats ? runs < *repeats : runs < 5 && spent < 3; ++runs) {
    Run run = run_once(command);
    spent += run.cost.seconds;
    if (run.cost.seconds < best.cost.seconds) best = std::move(run);
  }
  return best;
}

std::string sibling_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

std::vector<double> numbers_after(const std::string& output, std::string_view label) {
  std::vector<double> numbers;
  for (auto at = output.find(label); at != std::string::npos; at = output.find(label, at + 1)) {
    const char* begin = output.c_str() + at + label.size();
    begin += std::strspn(begin, " :=");
    char* end = nullptr;
    const double number = std::strtod(begin, &end);
    if (end != begin) numbers.push_back(number);
  }
  return numbers;
}

double sum_after(const std::string& output, std::string_view label) {
  const std::vector<double> numbers = numbers_after(output, label);
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

}  // namespace millrace::test
