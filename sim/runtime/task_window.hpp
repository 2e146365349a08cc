#pragma once

#include <deque>

#include "sim/machine/compile_params.hpp"

namespace millrace {

// Bounds the unfinished tasks that a stream looks ahead over. Instances take turns an
// operation at a time, so a long operation of one would hide the work of the others. The window
// therefore stretches over one turn of each.
class TaskWindow {
 public:
  explicit TaskWindow(const CompileParams& params)
      : size_(params.window * params.instances), instances_(params.instances) {}

  // Call it with the iteration of each operation, before its tasks enter.
  void begin(std::uint64_t iteration);
  // Returns the turn that the task belongs to, for leave().
  std::uint64_t enter();
  void leave(std::uint64_t turn);
  bool is_full() const;
  std::uint64_t size() const { return size_; }

 private:
  void drop_finished_turns();

  std::uint64_t size_;
  std::uint64_t instances_;
  bool has_turns_ = false;  // An iteration other than the first has shown up.
  std::uint64_t iteration_ = 0;
  std::uint64_t unfinished_ = 0;
  std::uint64_t first_turn_ = 0;
  // This counts the unfinished tasks of each turn, from the oldest that has any.
  std::deque<std::uint64_t> turns_{0};
};

}  // namespace millrace
