#pragma once

#include <deque>
#include <set>

#include "sim/compile/named_order.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Confines `after`, `stream`, `barrier` and `wait` to one of several instances. Names and streams
// get the instance's number. A barrier or a wait would hold up the whole machine, so it becomes a
// pause that the instance's later operations name in their `after`.
class InstanceOrder {
 public:
  InstanceOrder(const Config& config, const std::vector<Operation>& program, std::size_t instance);

  // Rewrites the instance's next operations.
  void confine(std::deque<Operation>& ops);
  // Makes `op` wait for the latest barrier or wait, if there was one.
  void hold_back(Operation& op) const;

 private:
  void rename(Operation& op);
  void add_to_fence(Operation& op);

  NamedOrder order_;
  std::string suffix_;
  bool has_barriers_;
  Time host_delay_;  // from the end of a barrier or a wait to the end of the next launch
  // For `after`: all its operations, and the pauses that stand for barriers and waits.
  std::string all_, fence_;
  std::set<std::string> known_;  // the awaited names that it has had so far
  bool has_begun_ = false;
  bool has_fence_ = false;
  bool owes_host_delay_ = false;
};

}  // namespace millrace
