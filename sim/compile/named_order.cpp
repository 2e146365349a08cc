#include "sim/compile/named_order.hpp"

#include <algorithm>

namespace millrace {
namespace {

bool is_known_by(const Operation& op, const std::string& name) {
  return op.name == name || op.part_of == name || std::ranges::count(op.within, name) != 0;
}

}  // namespace

std::vector<std::string> names_of(const Operation& op) {
  std::vector<std::string> names = op.within;
  if (!op.name.empty()) names.push_back(op.name);
  if (!op.part_of.empty() && op.part_of != op.name) names.push_back(op.part_of);
  return names;
}

bool awaits(const Operation& op, const Operation& other) {
  return std::ranges::any_of(op.after,
                             [&](const std::string& name) { return is_known_by(other, name); });
}

NamedOrder::NamedOrder(const std::vector<Operation>& ops) {
  for (const Operation& op : ops) {
    for (const std::string& name : op.after) awaited_.try_emplace(name, 0);
  }
  if (awaited_.empty()) return;
  for (const Operation& op : ops) {
    for (const std::string& name : names_of(op)) {
      if (const auto found = awaited_.find(name); found != awaited_.end()) ++found->second;
    }
  }
}

bool NamedOrder::last_awaits_more(std::span<const Operation> ops) const {
  const Operation& first = ops.front();
  const auto between = ops.subspan(1, ops.size() - 2);
  return std::ranges::any_of(ops.back().after, [&](const std::string& name) {
    if (awaited_.at(name) == 1 && is_known_by(first, name)) return false;
    return std::ranges::count(first.after, name) == 0 ||
           std::ranges::any_of(between, [&](const Operation& op) { return is_known_by(op, name); });
  });
}

}  // namespace millrace
