#include "sim/study/children.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>
#include <thread>

namespace millrace {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
// Unlike a pipe, a file never makes a child wait for its reader.
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

[[noreturn]] void be_child(const std::function<std::string()>& job, std::FILE* file) {
  int status = 0;
  std::string output;
  try {
    output = job();
  } catch (const std::exception& error) {
    output = error.what();
    status = 1;
  }
  if (std::fwrite(output.data(), 1, output.size(), file) != output.size() || std::fflush(file) != 0)
    status = 1;
  _exit(status);
}

ChildOutcome outcome_of(int status, std::FILE* file) {
  if (WIFSIGNALED(status))
    return {false, std::string("its process ended: ") + strsignal(WTERMSIG(status))};
  if (std::fseek(file, 0, SEEK_SET) != 0) fail("cannot read a child process's result");
  std::string output;
  for (int c = 0; (c = std::fgetc(file)) != EOF;) output.push_back(static_cast<char>(c));
  return {WEXITSTATUS(status) == 0, std::move(output)};
}

}  // namespace

std::vector<ChildOutcome> run_in_children(std::size_t count,
                                          const std::function<std::string(std::size_t)>& job) {
  const std::size_t most_at_once = std::max(1U, std::thread::hardware_concurrency());
  std::vector<ChildOutcome> outcomes(count);
  std::map<pid_t, std::pair<std::size_t, File>> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    if (next < count && running.size() < most_at_once) {
      File file(std::tmpfile());
      const pid_t child = file ? fork() : -1;
      if (child < 0) fail("cannot start a child process");
      if (child == 0) be_child([&] { return job(next); }, file.get());
      running.emplace(child, std::pair(next++, std::move(file)));
      continue;
    }
    int status = 0;
    const pid_t child = wait(&status);
    if (child < 0 && errno != EINTR) fail("cannot wait for a child process");
    if (const auto ended = running.extract(child)) {
      outcomes[ended.mapped().first] = outcome_of(status, ended.mapped().second.get());
    }
  }
  return outcomes;
}

}  // namespace millrace
