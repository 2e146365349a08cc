#include "sim/compile/schedule/instance_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

Time delay_after_waiting(const Config& config) {
  if (!config.host_side) return {};
  const HostParams& host = config.host_side->host;
  return to_time(host.notice, host.clock) + to_time(host.launch, host.clock);
}

}  // namespace

InstanceOrder::InstanceOrder(const Config& config, const std::vector<Operation>& program,
                             std::size_t instance, Labels& labels)
    : labels_(labels),
      order_(program),
      instance_(instance),
      has_barriers_(std::ranges::count(program, &ops::barrier, &Operation::kind) != 0),
      host_delay_(delay_after_waiting(config)),
      all_(labels.of(fmt::format("#all#{}", instance))),
      fence_(labels.of(fmt::format("#fence#{}", instance))) {}

void InstanceOrder::confine(std::deque<Operation>& ops) {
  for (Operation& op : std::exchange(ops, {})) {
    const bool is_barrier = op.is(ops::barrier);
    if (!is_barrier && std::exchange(owes_host_delay_, false)) {
      ops.push_back({pause_action({host_delay_, false}),
                     {.where = op.origin.where, .reported_as = ops::barrier.name}});
      hold_back(ops.back().order);
      make_a_fence(ops.back());
    }
    relabel(op.order);
    hold_back(op.order);
    if (is_barrier && has_begun_) op.order.after.push_back(all_);
    if (has_barriers_) op.order.labels.push_back(all_);
    if (op.kind->fence != OpKind::Fence::none) {
      make_a_fence(op);
      owes_host_delay_ = host_delay_ != Time{};
    }
    has_begun_ = true;
    ops.push_back(std::move(op));
  }
}

void InstanceOrder::hold_back(Ordering& order) const {
  if (has_fence_) order.after.push_back(fence_);
}

Label InstanceOrder::own(Label label) {
  const auto [entry, is_new] = own_.try_emplace(label);
  if (is_new) entry->second = labels_.of(fmt::format("{}#{}", labels_.name_of(label), instance_));
  return entry->second;
}

// A label that no earlier operation has stays as it is, for the message about it.
void InstanceOrder::relabel(Ordering& order) {
  if (order.stream) order.stream = own(*order.stream);
  for (Label& label : order.after) {
    if (met_.contains(label)) label = own(label);
  }
  for (const Label label : std::vector(order.labels)) {
    if (!order_.is_awaited(label)) continue;
    met_.insert(label);
    order.labels.push_back(own(label));
  }
}

void InstanceOrder::make_a_fence(Operation& op) {
  op.origin.reported_as = op.op_name();
  op.kind = &ops::pause;
  op.order.labels.push_back(fence_);
  has_fence_ = true;
}

}  // namespace millrace
