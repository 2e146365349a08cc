#pragma once

#include <functional>
#include <string>
#include <vector>

namespace millrace {

struct ChildOutcome {
  bool succeeded;
  std::string output;  // what the job returned, or why it failed
};

// Runs job(0) to job(count - 1), each in a process of its own and as many at once as there are
// processors. SystemC elaborates once in a process, so this one must not have.
std::vector<ChildOutcome> run_in_children(std::size_t count,
                                          const std::function<std::string(std::size_t)>& job);

}  // namespace millrace
