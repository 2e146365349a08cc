#pragma once

#include "sim/compile/memory/residency.hpp"
#include "sim/compile/schedule/instance_schedule.hpp"

namespace millrace {

// The first half of the compiler. It runs the passes on a workload, and hands out its operations in
// the order in which they are launched, with every view bound to a layout.
class Scheduler {
 public:
  Scheduler(const Config& config, const Topology& topology, Workload& workload,
            std::uint64_t iterations);

  // The room of an operation's temporaries is theirs until the next call.
  std::optional<Operation> next();
  double progress() const { return instances_ ? instances_->progress() : workload_.progress(); }
  // Whether it holds only a few statements at a time, so far.
  bool is_streaming() const { return instances_ == nullptr; }

  // These two are about the operation that next() gave last.
  CompileContext& context();
  // Keeps a part that runs ahead from passing a barrier of its instance.
  void hold_back(Ordering& part) const;

  const Residency& residency() const { return residency_; }
  const Placement& placement() const { return placement_; }
  const OperationOptions& options() const { return options_; }

 private:
  bool read_more();
  void announce(const std::vector<View>& tensors);

  Workload& workload_;
  std::uint64_t iterations_;
  Placement placement_;
  OperationOptions options_;
  CompileContext machine_;
  Residency residency_;
  std::unique_ptr<InstanceSchedule> instances_;  // It takes over once the passes have run.
  std::deque<Operation> ready_;
};

}  // namespace millrace
