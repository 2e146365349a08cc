#pragma once

#include "sim/compile/chips/exchange.hpp"
#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/repeats/lookahead.hpp"
#include "sim/ir/task_timer.hpp"

namespace millrace {

// Turns a workload into tasks that the machine's units can run, on demand. The scheduler gives it
// operations whose tensors are placed, and it lowers each.
class Compiler : public TaskSource {
 public:
  Compiler(const Config& config, const Topology& topology, Workload& workload)
      : Compiler(config, topology, workload, workload.info().iterations) {}
  Compiler(const Config& config, const Topology& topology, Workload& workload,
           std::uint64_t iterations);

  // Has the plans of the largest operations timed. Call it before the first task, or not at all to
  // leave every choice to the estimate.
  void time_plans(const TaskTimer& timer);

  std::optional<Task> next() override;
  const Labels& labels() const override { return workload_.labels; }
  void mark_periods(std::uint64_t window) override { lookahead_.mark_periods(window); }
  void leave_out(std::uint64_t periods, const std::function<void(const Task&)>& visit) override;
  WorkloadInfo info() const override { return workload_.info(); }
  Counters residency() const override { return scheduler_.residency().counters(); }

  // What was chosen for the `open` that next() just gave. A trace's own group has no mapping.
  std::optional<Mapping> mapping() const;
  const Placement& placement() const { return scheduler_.placement(); }
  const OperationOptions& options() const { return scheduler_.options(); }
  // Places the tensors and plans the operations, but makes no tiles; call it instead of next().
  // Returns false if it gave up on a long stream before the end.
  bool plan_only();

 private:
  // The operation whose parts are coming.
  struct Open {
    Operation op;
    std::unique_ptr<Lowering> lowering;  // It is null for a trace's own group.
    bool has_had_a_product;
    bool has_neighbours = false;
  };

  bool make_more_tasks();
  void add_mark(const PeriodMark& mark) {
    tasks_.push_back({.role = Task::Role::mark, .period = mark});
  }
  void emit_parts();
  void enter(ScheduledOperation& scheduled);
  void compile(Operation op);
  void compile_part_of_group(Operation op);
  void open(Operation op, std::unique_ptr<Lowering> lowering);
  void close();

  const Config& config_;
  Workload& workload_;
  Scheduler scheduler_;
  Lookahead lookahead_{scheduler_};
  DmaSelector dmas_;
  IndexTracker tracker_;
  MessageOrder messages_;
  std::deque<Task> tasks_;
  // These two belong to the operation that is being lowered.
  CompileContext* context_ = nullptr;
  std::optional<Label> fence_;
  std::optional<Open> open_;
  std::uint64_t opened_ = 0;
  // A trace that the compiler wrote lacks the operations that were fused, so `compile.ops` may name
  // some that are not there.
  bool was_compiled_;
  double progress_ = 0;
  std::uint64_t macs_ = 0;
};

}  // namespace millrace
