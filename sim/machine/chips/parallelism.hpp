#pragma once

#include <cstddef>

namespace millrace {

// The chip for which a workload is opened.
struct ChipPlace {
  std::size_t chip = 0;
  std::size_t chips = 0;  // With 0 the machine is not known, and has what the workload asks for.
};

// How a workload is spread over the chips, and which chip's part of it this is. Consecutive chips
// form a group, and consecutive groups the stages of a pipeline. No message leaves its pipeline,
// and all pipelines do the same work.
struct Parallelism {
  std::size_t chip = 0;
  std::size_t chips = 1;
  std::size_t group = 1;  // A collective spans so many chips.
  std::size_t stages = 1;
  // So many copies of the workload run side by side. With 0, each chip is a copy unless any sends.
  std::size_t replicas = 0;
  bool ranks_differ = false;       // The chips of one group do different work.
  bool stages_take_turns = false;  // No two stages work at the same time.

  std::size_t rank() const { return chip % group; }
  std::size_t stage() const { return chip / group % stages; }
  std::size_t pipeline_size() const { return group * stages; }
};

}  // namespace millrace
