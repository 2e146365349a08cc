#include "sim/io/process/children.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>
#include <thread>

#include "sim/io/process/interrupts.hpp"

namespace millrace {
namespace {

enum ChildStatus { succeeded, threw, lost_its_output };

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
// A child writes its output to a file in memory. Unlike a pipe, that never makes it wait.
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// The children that have not ended, each with its job and its output. They are stopped before an
// interrupt removes any folder that they write to.
struct RunningChildren : std::map<pid_t, std::pair<std::size_t, File>> {
  RunningChildren() : on_interrupt([this] { stop(); }) {}
  ~RunningChildren() {
    const HeldInterrupts held;
    stop();
    clear();
  }

  // Unlike SIGKILL, SIGTERM lets a child remove a file that it has begun.
  void stop() const {
    for (const auto& [child, job] : *this) {
      kill(child, SIGTERM);
      kill(child, SIGCONT);
    }
    for (const auto& [child, job] : *this) waitpid(child, nullptr, 0);
  }

  node_type take(pid_t child) {
    const HeldInterrupts held;
    return extract(child);
  }

  OnInterrupt on_interrupt;
};

// Counts the processors that this process may use, which a scheduler or `taskset` may limit.
std::size_t usable_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void limit_child_lifetime(pid_t parent, const ChildLimits& limits) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  if (!limits.time) return;
  const std::int64_t micros = limits.time->count();
  const itimerval timer{.it_value = {micros / 1'000'000, micros % 1'000'000}};
  std::signal(SIGALRM, SIG_DFL);
  setitimer(ITIMER_REAL, &timer, nullptr);
}

[[noreturn]] void run_as_child(const std::function<std::string()>& job, std::FILE* file) {
  ChildStatus status = succeeded;
  std::string output;
  try {
    output = job();
  } catch (const std::exception& error) {
    output = error.what();
    status = threw;
  }
  if (std::fwrite(output.data(), 1, output.size(), file) != output.size() || std::fflush(file) != 0)
    status = lost_its_output;
  _exit(status);
}

ChildOutcome child_outcome(int status, std::FILE* file, const ChildLimits& limits) {
  if (limits.time && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    return {false, fmt::format("it passed the time limit of {} s",
                               std::chrono::duration<double>(*limits.time).count())};
  }
  if (WIFSIGNALED(status))
    return {false, std::string("its process ended: ") + strsignal(WTERMSIG(status))};
  if (WEXITSTATUS(status) == lost_its_output)
    return {false, "its result could not be handed over; is memory or the file size limited?"};
  if (std::fseek(file, 0, SEEK_SET) != 0) fail("cannot read a child process's result");
  std::string output;
  for (int c = 0; (c = std::fgetc(file)) != EOF;) output.push_back(static_cast<char>(c));
  if (WEXITSTATUS(status) != 0 && output.empty()) {
    output = fmt::format("its process ended with status {}", WEXITSTATUS(status));
  }
  return {WEXITSTATUS(status) == 0, std::move(output)};
}

}  // namespace

std::vector<ChildOutcome> run_in_children(std::size_t count,
                                          const std::function<std::string(std::size_t)>& job) {
  std::vector<ChildOutcome> outcomes(count);
  run_in_children(count, job, {}, [&](std::size_t index, const ChildOutcome& outcome) {
    outcomes[index] = outcome;
  });
  return outcomes;
}

void run_in_children(std::size_t count, const std::function<std::string(std::size_t)>& job,
                     const ChildLimits& limits,
                     const std::function<void(std::size_t, const ChildOutcome&)>& on_end) {
  const std::size_t most_at_once = limits.at_once != 0 ? limits.at_once : usable_processors();
  const pid_t parent = getpid();
  // If whoever started this process ignored SIGCHLD, no child could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
  RunningChildren running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    if (next < count && running.size() < most_at_once) {
      const HeldInterrupts held;
      File file(fdopen(memfd_create("output", MFD_CLOEXEC), "w+"));
      const pid_t child = file ? fork() : -1;
      if (child < 0) fail("cannot start a child process");
      if (child == 0) {
        HeldInterrupts::release_in_child();
        limit_child_lifetime(parent, limits);
        run_as_child([&] { return job(next); }, file.get());
      }
      running.emplace(child, std::pair(next++, std::move(file)));
      continue;
    }
    int status = 0;
    const pid_t child = wait(&status);
    if (child < 0 && errno != EINTR) fail("cannot wait for a child process");
    if (const auto ended = running.take(child)) {
      on_end(ended.mapped().first, child_outcome(status, ended.mapped().second.get(), limits));
    }
  }
}

}  // namespace millrace
