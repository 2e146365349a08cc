#pragma once

#include "sim/compile/placement.hpp"
#include "sim/compile/task.hpp"

namespace millrace {

// What the parts of the compiler share.
struct CompileContext {
  const Config& config;
  const MemoryMap& memories;
  const Placement& placement;
  // These carry on from one operation to the next, so that small ones spread out and overlap.
  std::size_t next_core = 0;
  std::vector<std::uint64_t> next_buffer_set = std::vector<std::uint64_t>(config.cores.size());
};

// A core that can run an operation, with the part of its L1 that tensors leave free.
struct Worker {
  std::size_t core;
  const CoreParams* params;
  std::size_t engine;
  std::optional<std::size_t> fused_engine;
  MemoryId l1;
  AddressRange room;
  Bytes alignment;

  const EngineModel& model() const { return *params->engines[engine].model; }
  bool holds(const View& view) const { return view.memory() == l1; }
  Bytes aligned(Bytes size) const { return Bytes{round_up(size.count(), alignment.count())}; }
  // The room for one of so many sets of buffers.
  Bytes set_size(std::uint64_t sets) const {
    return alignment * (room.size.count() / sets / alignment.count());
  }
  // A dense tile at `offset` in the room.
  View buffer(Bytes offset, const Shape& shape, DataType dtype) const;

  // The tasks for a compute operation whose operands are all in this L1.
  void run(Operation op, std::deque<Task>& tasks) const;
};

// Every core that has engines for `op`, or only `core`, starting with the one whose turn it is.
// Fails if there is none.
std::vector<Worker> find_workers(const CompileContext& context, const Operation& op,
                                 std::optional<std::size_t> core);

}  // namespace millrace
