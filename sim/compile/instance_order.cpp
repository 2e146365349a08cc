#include "sim/compile/instance_order.hpp"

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
                             std::size_t instance)
    : order_(program),
      suffix_(fmt::format("#{}", instance)),
      has_barriers_(std::ranges::count(program, OpKind::barrier, &Operation::kind) != 0),
      host_delay_(delay_after_waiting(config)),
      all_("#all" + suffix_),
      fence_("#fence" + suffix_) {}

void InstanceOrder::confine(std::deque<Operation>& ops) {
  for (Operation& op : std::exchange(ops, {})) {
    const bool is_barrier = op.kind == OpKind::barrier;
    if (!is_barrier && std::exchange(owes_host_delay_, false)) {
      Operation& delay = ops.emplace_back(Operation{
          .kind = OpKind::barrier, .duration = host_delay_, .on_device = false, .where = op.where});
      hold_back(delay);
      add_to_fence(delay);
    }
    rename(op);
    hold_back(op);
    if (is_barrier && has_begun_) op.after.push_back(all_);
    if (has_barriers_) op.within.push_back(all_);
    if (is_barrier || op.kind == OpKind::wait) {
      add_to_fence(op);
      owes_host_delay_ = host_delay_ != Time{};
    }
    has_begun_ = true;
    ops.push_back(std::move(op));
  }
}

void InstanceOrder::hold_back(Operation& op) const {
  if (has_fence_) op.after.push_back(fence_);
}

// An unknown name stays as it is written, for the message about it.
void InstanceOrder::rename(Operation& op) {
  if (!op.stream.empty()) op.stream += suffix_;
  for (std::string& name : op.after) {
    if (known_.contains(name)) name += suffix_;
  }
  for (const std::string& name : names_of(op)) {
    if (!order_.is_awaited(name)) continue;
    known_.insert(name);
    op.within.push_back(name + suffix_);
  }
}

void InstanceOrder::add_to_fence(Operation& op) {
  op.reported_as = op.op_name();
  op.kind = OpKind::pause;
  op.within.push_back(fence_);
  has_fence_ = true;
}

}  // namespace millrace
