#include "sim/io/process/external_program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>
#include <system_error>

#include "sim/io/files/file_descriptor.hpp"

namespace millrace {

pid_t start_program(CommandLine words, int output, int errors) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // If whoever started this process ignored SIGCHLD, the program could not be waited for.
  std::signal(SIGCHLD, SIG_DFL);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t program = 0;
  const int error =
      posix_spawnp(&program, arguments[0], &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + words[0]);
  return program;
}

int wait_for_program(pid_t program) {
  int status = 0;
  const bool has_ended = TEMP_FAILURE_RETRY(waitpid(program, &status, 0)) == program;
  return has_ended && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

ProgramOutput capture_program(CommandLine words) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + words[0]);
  const FileDescriptor read_end(ends[0]);
  std::optional<FileDescriptor> write_end(ends[1]);
  const pid_t program = start_program(std::move(words), ends[1], ends[1]);
  // The pipe ends only when no process holds its write end.
  write_end.reset();

  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0;
       (count = TEMP_FAILURE_RETRY(read(read_end.number(), piece.data(), piece.size()))) > 0;) {
    text.append(piece.data(), count);
  }
  return {wait_for_program(program), std::move(text)};
}

}  // namespace millrace
