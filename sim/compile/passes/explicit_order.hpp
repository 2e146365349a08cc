#pragma once

#include <span>
#include <unordered_map>

#include "sim/ir/operation.hpp"

namespace millrace {

// What the `after` lists of a program ask for, which a pass must keep when it merges one operation
// into another.
class ExplicitOrder {
 public:
  explicit ExplicitOrder(const std::vector<Operation>& ops);

  bool is_awaited(Label label) const { return bearers_.contains(label); }
  // Whether the last of `ops` waits for anything besides the first of them and what that waits for.
  bool last_awaits_more(std::span<const Operation> ops) const;

 private:
  // This counts the operations that have each label that is awaited.
  std::unordered_map<Label, std::size_t> bearers_;
};

}  // namespace millrace
