#pragma once

#include <deque>

#include "sim/compile/context.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// A core that can run an operation, with the part of its L1 that tensors leave free.
struct Worker {
  std::size_t core;
  const CoreParams* params;
  std::size_t engine;
  std::optional<std::size_t> fused_engine;
  MemoryId l1;
  AddressRange room;
  Bytes alignment;
  std::size_t own_steps = 0;  // Its engine does so many of a product's fused steps itself.
  // Behind its engine's ports it reads `weights` in place, or if it is untiled, uses any tensor.
  std::vector<MemoryId> ports;
  const Tensor* weights = nullptr;
  bool is_untiled = false;

  const EngineModel& model() const { return *params->engines[engine].model; }
  const std::string& engine_name() const { return params->engines[engine].name; }
  // Whether it uses the view where that lies.
  bool holds(const View& view) const;
  // What it uses in place of the view, if it holds that or has all of it in its own shard.
  std::optional<View> in_place(const View& view) const;
  // This has no effect if another engine, with other ports, has steps to do.
  void leave_untiled() { is_untiled = fused_engine.value_or(engine) == engine; }
  Bytes aligned(Bytes size) const { return Bytes{round_up(size.count(), alignment.count())}; }
  // The room for one of so many sets of buffers, beside `taken`.
  Bytes set_size(std::uint64_t sets, Bytes taken = {}) const {
    return alignment *
           ((room.size - std::min(taken, room.size)).count() / sets / alignment.count());
  }
  // A dense tile at `offset` in the room.
  View buffer(Bytes offset, const Shape& shape, DataType dtype,
              std::string_view name = tile_name) const;
  // The same, but engines use it in registers.
  View registers(Bytes offset, const Shape& shape, DataType dtype) const;
  // The stream that keeps other tiles off its engine while sums wait there.
  Label engine_stream(Labels& labels) const;

  // Adds the task of a computation whose operands it holds, and returns it. Fused steps that its
  // engine cannot do follow as a second task.
  Task& run(Action action, std::deque<Task>& tasks) const;
};

// Lists every core of the instance that has engines for `op`, or only `core`, starting with the one
// whose turn it is. Fails if there is none.
std::vector<Worker> find_workers(const CompileContext& context, const Operation& op,
                                 std::optional<std::size_t> core, const Choices& choices);

// The engine that runs `op` on the first core that can.
std::optional<Unit> engine_for(const Config& config, const Operation& op, const Choices& choices);

// Whether any core has engines for `op`.
bool has_engines_for(const Config& config, const Operation& op);
bool has_engines_for(const CoreParams& core, const Operation& op);

}  // namespace millrace
