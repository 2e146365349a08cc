#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>

namespace millrace {

// While this object lives, Ctrl-C, SIGTERM, SIGHUP and the like run its action before they end the
// process. The newest action runs first. It runs in a signal handler, so it may only make system
// calls. A signal that the program was started to ignore, as under `nohup`, stays ignored.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  static void handle(int signal);

  std::function<void()> action_;
  pid_t process_;  // a child process inherits the object, but must not run its action
  OnInterrupt* older_;
  static OnInterrupt* newest_;
};

// While this object lives, those signals are blocked, so that a few steps happen together or not at
// all.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();

  // Unblocks the signals in a forked child, which never runs the destructor. SIGTERM then ends the
  // child, whatever handling it has inherited.
  static void release_in_child();

 private:
  sigset_t before_{};
};

// While this object lives, an interrupt prints `text` before it ends the program.
class InterruptNotice : OnInterrupt {
 public:
  explicit InterruptNotice(const std::string& text);
};

}  // namespace millrace
