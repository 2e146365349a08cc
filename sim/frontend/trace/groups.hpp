#pragma once

#include "sim/ir/workload.hpp"

namespace millrace {

// Holds a trace to the rules for its groups, which reach from a `begin` to an `end`.
class GroupRules {
 public:
  // Call these in the order of the trace. A part loses its `part_of`, since its group has the row.
  void apply(Operation& op);
  void check(const Declarations& tensors) const;
  void check_at_end() const;
  bool is_open() const { return begin_.has_value(); }

 private:
  std::optional<Operation> begin_;
};

}  // namespace millrace
