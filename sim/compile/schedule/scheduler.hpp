#pragma once

#include "sim/compile/memory/residency.hpp"
#include "sim/compile/schedule/instance_schedule.hpp"

namespace millrace {

// An operation with all that its lowering needs to know of the schedule.
struct ScheduledOperation {
  Operation op;
  CompileContext* context;
  std::shared_ptr<const Rooms> rooms;
  std::optional<Label> fence;  // A part that runs ahead must still wait for this.
  double progress;             // This share of the workload comes up to it.
};

// The first half of the compiler. It runs the passes on a workload, and hands out its operations in
// the order in which they are launched, with every view bound to a layout.
class Scheduler {
 public:
  Scheduler(const Config& config, const Topology& topology, Workload& workload,
            std::uint64_t iterations);

  std::optional<ScheduledOperation> next();
  // Whether it holds only a few statements at a time, so far.
  bool is_streaming() const { return instances_ == nullptr; }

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
