#include "sim/io/process/interrupts.hpp"

#include <unistd.h>

#include <array>
#include <tuple>

namespace millrace {
namespace {

// SIGALRM is how a child process's time limit ends it.
constexpr std::array interrupt_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};

sigset_t interrupt_set() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : interrupt_signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

OnInterrupt* OnInterrupt::newest_ = nullptr;

OnInterrupt::OnInterrupt(std::function<void()> action)
    : action_(std::move(action)), process_(getpid()), older_(newest_) {
  const HeldInterrupts held;
  newest_ = this;
  // The handler stays: with no action left, it does what the signal would have done.
  struct sigaction handler{};
  handler.sa_handler = handle;
  handler.sa_mask = interrupt_set();
  for (const int signal : interrupt_signals) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &handler, nullptr);
  }
}

OnInterrupt::~OnInterrupt() {
  const HeldInterrupts held;
  OnInterrupt** link = &newest_;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

void OnInterrupt::handle(int signal) {
  for (; newest_ != nullptr && newest_->process_ == getpid(); newest_ = newest_->older_) {
    newest_->action_();
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

HeldInterrupts::HeldInterrupts() {
  const sigset_t set = interrupt_set();
  sigprocmask(SIG_BLOCK, &set, &before_);
}

HeldInterrupts::~HeldInterrupts() {
  sigprocmask(SIG_SETMASK, &before_, nullptr);
}

void HeldInterrupts::release_in_child() {
  std::signal(SIGTERM, SIG_DFL);
  const sigset_t set = interrupt_set();
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
}

InterruptNotice::InterruptNotice(const std::string& text)
    : OnInterrupt([notice = "\nmillrace: interrupted. " + text + "\n"] {
        std::ignore = write(STDERR_FILENO, notice.data(), notice.size());
      }) {}

}  // namespace millrace
