#pragma once

#include <span>
#include <unordered_map>

#include "sim/ir/operation.hpp"

namespace millrace {

// The names that an `after` can know `op` by.
std::vector<std::string> names_of(const Operation& op);
// Whether the `after` of `op` names `other`.
bool awaits(const Operation& op, const Operation& other);

// What `after` asks of a program, for the passes that merge one operation into another.
class NamedOrder {
 public:
  explicit NamedOrder(const std::vector<Operation>& ops);

  // Whether any `after` has this name.
  bool is_awaited(const std::string& name) const { return awaited_.contains(name); }
  // Whether the `after` of the last of `ops` holds it up for anything but the first of them and
  // what the `after` of that one holds it up for.
  bool last_awaits_more(std::span<const Operation> ops) const;

 private:
  std::unordered_map<std::string, std::size_t> awaited_;  // how many operations have each name
};

}  // namespace millrace
