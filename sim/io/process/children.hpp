#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

struct ChildOutcome {
  bool succeeded;
  std::string output;  // what the job returned, or why it failed
};

struct ChildLimits {
  std::size_t at_once = 0;  // 0 is as many as there are processors
  std::optional<std::chrono::microseconds> time;
};

// Runs job(0) to job(count - 1), each in a process of its own and as many at once as there are
// processors. SystemC elaborates once in a process, so this one must not have.
std::vector<ChildOutcome> run_in_children(std::size_t count,
                                          const std::function<std::string(std::size_t)>& job);

// Runs the jobs within `limits`, and calls `on_end` as each ends. No child outlives the call or
// this process.
void run_in_children(std::size_t count, const std::function<std::string(std::size_t)>& job,
                     const ChildLimits& limits,
                     const std::function<void(std::size_t, const ChildOutcome&)>& on_end);

}  // namespace millrace
