#pragma once

#include "sim/compile/index_tracker.hpp"
#include "sim/compile/residency.hpp"
#include "sim/compile/router.hpp"
#include "sim/compile/worker.hpp"

namespace millrace {

// Turns a workload into tasks that the machine's units can run, on demand.
class Compiler {
 public:
  Compiler(const Config& config, const MemoryMap& memories, Workload& workload);

  std::optional<Task> next();
  const Residency& residency() const { return residency_; }

 private:
  bool read_statement();
  void declare(const Declarations& tensors);
  void compile(Operation op);
  void compile_compute(Operation op);
  void open(Operation op, std::unique_ptr<Lowering> lowering);

  Workload& workload_;
  Placement placement_;
  CompileContext context_;
  Router router_;
  Residency residency_;
  IndexTracker tracker_;
  std::deque<Operation> operations_;
  std::deque<Task> tasks_;
  std::unique_ptr<Lowering> lowering_;
  double progress_ = 0;
};

}  // namespace millrace
