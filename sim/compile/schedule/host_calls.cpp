#include "sim/compile/schedule/host_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/compile/made_names.hpp"
#include "sim/compile/passes/uses.hpp"

namespace millrace {
namespace {

bool is_download(const Operation& op) {
  return op.output && is_only_on_host(op.output.tensor().root());
}

bool is_transfer(const Operation& op) {
  return is_download(op) || std::ranges::any_of(op.inputs, [](const View& view) {
           return is_only_on_host(view.tensor().root());
         });
}

bool works_on_device(const Operation& op) {
  return op.needs_a_unit() && !is_transfer(op);
}

}  // namespace

HostCalls::HostCalls(const Config& config, const Program& program, std::size_t instance,
                     Labels& labels)
    : labels_(labels),
      first_on_device_(std::ranges::find_if(program.ops, works_on_device) - program.ops.begin()),
      pauses_(labels.of(fmt::format("#call.{}", instance))),
      all_(labels.of(fmt::format("#called.{}", instance))),
      but_downloads_(labels.of(fmt::format("#run.{}", instance))) {
  if (!config.host_side) return;
  const HostParams& host = config.host_side->host;
  if (std::ranges::any_of(program.ops, is_transfer)) call_ = to_time(host.call, host.clock);
  start_ = to_time(host.call_start, host.clock);
}

void HostCalls::label(Operation& op, Label label) {
  op.order.labels.push_back(label);
  in_use_.insert(label);
}

Operation HostCalls::pause(Time duration, Origin origin, Label awaited) {
  Operation op{pause_action({duration, false}), std::move(origin)};
  for (const Label earlier : {awaited, pauses_}) {
    if (in_use_.contains(earlier)) op.order.after.push_back(earlier);
  }
  op.label_by_names(labels_);
  label(op, pauses_);
  return op;
}

void HostCalls::add_pauses(std::size_t index, std::deque<Operation>& ops) {
  if (call_ == Time{} && start_ == Time{}) return;
  Operation op = std::move(ops.back());
  ops.pop_back();
  Origin& origin = op.origin;
  if (index == 0 && call_ != Time{})
    ops.push_back(pause(call_, {origin.where, host_call_name}, all_));
  if (index == first_on_device_ && start_ != Time{}) {
    // The start of the call is the first part of this operation's row.
    const bool joins_last_row = std::exchange(origin.joins_last_row, true);
    ops.push_back(pause(start_,
                        {origin.where, origin.name, origin.part_of, op.op_name(), joins_last_row},
                        but_downloads_));
  }
  if (op.needs_a_unit()) {
    if (in_use_.contains(pauses_)) op.order.after.push_back(pauses_);
    label(op, all_);
    if (!is_download(op)) label(op, but_downloads_);
  }
  ops.push_back(std::move(op));
}

}  // namespace millrace
