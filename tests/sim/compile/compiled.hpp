#pragma once

#include "sim/compile/compiler.hpp"
#include "tests/sim/support/lab.hpp"

namespace millrace::test {

// All the tasks of an experiment, without a kernel.
struct Compiled {
  explicit Compiled(const Experiment& experiment)
      : config(load_config(experiment.config, experiment.settings)), topology(config) {
    const std::unique_ptr<Workload> workload = open(experiment);
    Compiler compiler(config, topology, *workload);
    while (std::optional<Task> task = compiler.next()) {
      if (task->role != Task::Role::close) tasks.push_back(std::move(*task));
    }
  }

  std::uint64_t offset_of(const View& view) const {
    return (view.span().begin - memories[view.memory()].base).count();
  }

  Config config;
  Topology topology;
  MemoryMap memories = topology.memories();
  std::vector<Task> tasks;
};

}  // namespace millrace::test
