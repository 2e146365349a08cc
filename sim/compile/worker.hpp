#pragma once

#include "sim/compile/context.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// Whole views of tensors of this name are alike if their places and shapes are.
inline constexpr std::string_view tile_name = "tile";

// A core that can run an operation, with the part of its L1 that tensors leave free.
struct Worker {
  std::size_t core;
  const CoreParams* params;
  std::size_t engine;
  std::optional<std::size_t> fused_engine;
  MemoryId l1;
  AddressRange room;
  Bytes alignment;
  std::size_t own_steps = 0;  // of a product's fused steps, the first that its engine does itself
  // Behind its engine's ports it reads `weights` in place, or if it is untiled, uses any tensor.
  std::vector<MemoryId> ports;
  const Tensor* weights = nullptr;
  bool is_untiled = false;

  const EngineModel& model() const { return *params->engines[engine].model; }
  const std::string& engine_name() const { return params->engines[engine].name; }
  // Whether it uses the view where that lies.
  bool holds(const View& view) const;
  // Unless another engine, with other ports, has steps to do.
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
  // The stream that keeps other tiles off its engine while sums wait there.
  std::string engine_stream() const;

  // The tasks for a compute operation whose operands it holds.
  void run(Operation op, std::deque<Task>& tasks) const;
};

// Every core of the instance that has engines for `op`, or only `core`, starting with the one whose
// turn it is. Fails if there is none.
std::vector<Worker> find_workers(const CompileContext& context, const Operation& op,
                                 std::optional<std::size_t> core, const Choices& choices);

// The engine that runs `op` on the first core that can. Null if there is none.
const NamedEngine* engine_for(const Config& config, const Operation& op, const Choices& choices);

// Whether any core has engines for `op`.
bool has_engines_for(const Config& config, const Operation& op);

}  // namespace millrace
