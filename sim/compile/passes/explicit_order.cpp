#include "sim/compile/passes/explicit_order.hpp"

#include <algorithm>

namespace millrace {

ExplicitOrder::ExplicitOrder(const std::vector<Operation>& ops) {
  for (const Operation& op : ops) {
    for (const Label label : op.order.after) bearers_.try_emplace(label, 0);
  }
  for (const Operation& op : ops) {
    for (const Label label : op.order.labels) {
      if (const auto found = bearers_.find(label); found != bearers_.end()) ++found->second;
    }
  }
}

bool ExplicitOrder::last_awaits_more(std::span<const Operation> ops) const {
  const Ordering& first = ops.front().order;
  const auto between = ops.subspan(1, ops.size() - 2);
  return std::ranges::any_of(ops.back().order.after, [&](Label label) {
    if (bearers_.at(label) == 1 && first.has(label)) return false;
    return std::ranges::count(first.after, label) == 0 ||
           std::ranges::any_of(between, [&](const Operation& op) { return op.order.has(label); });
  });
}

}  // namespace millrace
