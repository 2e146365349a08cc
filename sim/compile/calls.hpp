#pragma once

#include <deque>

#include <set>
#include "sim/compile/program.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Makes each iteration of one instance a call from the host, by the pauses that `host.call` and
// `host.call_start` ask for.
class Calls {
 public:
  Calls(const Config& config, const Program& program, std::size_t instance);

  // The last of `ops` is the program's operation at `index`. It comes to wait for those pauses, and
  // any that are due go in before it.
  void add_pauses(std::size_t index, std::deque<Operation>& ops);

 private:
  Operation pause(Time duration, const Operation& next, const std::string& awaited);

  Time call_, start_;
  std::size_t first_on_device_;
  // For `after`: its pauses, its operations, and those but for the downloads.
  std::string pauses_, all_, but_downloads_;
  std::set<std::string> known_;  // those that name something by now
};

}  // namespace millrace
