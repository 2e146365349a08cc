#pragma once

#include "sim/compile/schedule/host_calls.hpp"
#include "sim/compile/schedule/instance.hpp"
#include "sim/compile/schedule/instance_order.hpp"

namespace millrace {

// Runs a program `iterations` times, over instances that take its operations in turn, and places
// the tensors that are left to the compiler.
class InstanceSchedule {
 public:
  // `machine` is the context that has the whole machine.
  InstanceSchedule(Program program, std::uint64_t iterations, const CompileContext& machine);

  // There is a view for each layout that lasts for the whole run.
  const std::vector<View>& lasting() const { return lasting_; }
  // Adds the next operations, or returns false at the end.
  bool next(std::deque<Operation>& into);
  double progress() const;
  bool has_begun() const { return current_.has_value(); }

  // These two are about the instance whose operations were added last.
  CompileContext& context() { return instances_[current_->instance].context(); }
  std::optional<Label> fence() const;

 private:
  struct Position {
    std::size_t instance, operation;
  };

  void check_instances_may_share() const;
  std::vector<LayoutPtr> place_own_layouts(const std::shared_ptr<Tensor>& tensor,
                                           const CompileContext& machine);

  ProgramPlan plan_;
  std::uint64_t iterations_;
  std::size_t instance_count_;
  std::vector<View> lasting_;
  std::deque<Instance> instances_;
  std::vector<HostCalls> calls_;       // Each instance has one.
  std::vector<InstanceOrder> orders_;  // Each has one if there are several.
  std::uint64_t turn_ = 0;
  std::optional<Position> current_;
};

}  // namespace millrace
