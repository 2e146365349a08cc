#pragma once

#include "sim/compile/index_tracker.hpp"
#include "sim/compile/residency.hpp"
#include "sim/compile/router.hpp"
#include "sim/compile/schedule.hpp"
#include "sim/compile/worker.hpp"

namespace millrace {

// Turns a workload into tasks that the machine's units can run, on demand.
class Compiler {
 public:
  Compiler(const Config& config, const MemoryMap& memories, Workload& workload);

  std::optional<Task> next();
  // What was chosen for the `open` that next() just gave. Nothing for a group of the trace's own.
  std::optional<Mapping> mapping() const;
  const Residency& residency() const { return residency_; }
  const Placement& placement() const { return placement_; }

  // In place of next(): places the tensors and plans the operations, and makes no tiles. False if
  // it gave up on a long stream before the end.
  bool plan_only();

 private:
  std::optional<Task> next_task();
  bool read_statement();
  void plan_the_rest(Statement first);
  void announce(const Declarations& tensors);
  void compile(Operation op);
  void compile_group_edge(Operation op);
  void compile_part(Operation op);
  Task direct_task(Operation op);
  std::unique_ptr<Lowering> lower_compute(const Operation& op);
  CompileContext& context() { return schedule_ ? schedule_->context() : context_; }

  Workload& workload_;
  std::uint64_t iterations_;
  Placement placement_;
  CompileContext context_;
  ChoiceBook book_;
  Router router_;
  Residency residency_;
  IndexTracker tracker_;
  std::unique_ptr<Schedule> schedule_;  // once the workload needs to be seen whole
  std::deque<Operation> operations_;
  std::deque<Task> tasks_;
  std::unique_ptr<Lowering> lowering_;
  std::optional<Operation> group_;  // the `begin` that has yet to end
  bool has_groups_ = false;         // then it is compiled already, and some names are gone
  double progress_ = 0;
  std::uint64_t macs_ = 0;
};

}  // namespace millrace
