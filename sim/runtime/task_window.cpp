#include "sim/runtime/task_window.hpp"

#include <utility>

namespace millrace {
namespace {

// A task takes about a kilobyte of the host's memory.
constexpr std::uint64_t most_when_stretched = 1U << 18U;

}  // namespace

void TaskWindow::begin(std::uint64_t iteration) {
  if (std::exchange(iteration_, iteration) == iteration) return;
  has_turns_ = instances_ > 1;
  turns_.push_back(0);
  drop_finished_turns();
}

std::uint64_t TaskWindow::enter() {
  ++unfinished_;
  ++turns_.back();
  return first_turn_ + turns_.size() - 1;
}

void TaskWindow::leave(std::uint64_t turn) {
  --unfinished_;
  --turns_[turn - first_turn_];
  drop_finished_turns();
}

bool TaskWindow::is_full() const {
  const bool stretches =
      has_turns_ && turns_.size() <= instances_ && unfinished_ < most_when_stretched;
  return unfinished_ >= size_ && !stretches;
}

void TaskWindow::drop_finished_turns() {
  for (; turns_.size() > 1 && turns_.front() == 0; ++first_turn_) turns_.pop_front();
}

}  // namespace millrace
