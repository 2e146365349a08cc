#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>

namespace millrace {

// While it lives, Ctrl-C, SIGTERM, SIGHUP and the like run its action before they end this process.
// The newest action runs first. It runs in a signal handler, so it may only make system calls. A
// signal that the program was started to ignore, as under `nohup`, stays ignored.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  static void handle(int signal);

  std::function<void()> action_;
  pid_t process_;  // a child process inherits the object, but not its duty
  OnInterrupt* older_;
  static OnInterrupt* newest_;
};

// While it lives, those signals wait, so that a few steps happen together or not at all.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();

  // For a new child process, which never leaves its parent's scope. SIGTERM then ends it, whatever
  // it has inherited.
  static void release_in_child();

 private:
  sigset_t before_{};
};

// While it lives, an interrupt prints this before it ends the program.
class InterruptNotice : OnInterrupt {
 public:
  explicit InterruptNotice(const std::string& text);
};

}  // namespace millrace
