#pragma once

#include <deque>
#include <functional>

#include "sim/ir/task.hpp"

namespace millrace {

// Runs the tasks that `make` gives on an idle machine of their own, and returns when each of their
// operations ended, or nothing if that failed. Whatever `make` changes is forgotten afterwards.
using TaskTimer = std::function<std::vector<Time>(const std::function<std::deque<Task>()>& make,
                                                  const Labels& labels)>;

}  // namespace millrace
