#pragma once

#include <deque>
#include <set>

#include "sim/ir/program.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Makes each iteration of one instance a call from the host, by the pauses that `host.call` and
// `host.call_start` ask for.
class HostCalls {
 public:
  HostCalls(const Config& config, const Program& program, std::size_t instance, Labels& labels);

  // The last of `ops` is the program's operation at `index`. It comes to wait for those pauses, and
  // any that are due go in before it.
  void add_pauses(std::size_t index, std::deque<Operation>& ops);

 private:
  Operation pause(Time duration, Origin origin, Label awaited);
  void label(Operation& op, Label label);

  Labels& labels_;
  Time call_, start_;
  std::size_t first_on_device_;
  // These label its pauses, its operations, and its operations but for the downloads.
  Label pauses_, all_, but_downloads_;
  std::set<Label> in_use_;  // Only a label that something has can be waited for.
};

}  // namespace millrace
