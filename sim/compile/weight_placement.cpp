#include "sim/compile/weight_placement.hpp"

#include <algorithm>

#include "sim/compile/commands.hpp"
#include "sim/compile/worker.hpp"

namespace millrace {
namespace {

bool has_port(const NamedEngine& engine, const MemoryInfo& memory) {
  return std::ranges::count(engine.ports.memories, memory.name) != 0;
}

// One other than L2 to which an engine has a port.
bool is_weight_memory(const Config& config, const MemoryInfo& memory) {
  return memory.name != "l2" && std::ranges::any_of(config.cores, [&](const CoreParams& core) {
           return std::ranges::any_of(
               core.engines, [&](const NamedEngine& engine) { return has_port(engine, memory); });
         });
}

// The room that an operand of `op` takes in `memory`. A weight memory holds only what is read
// there in place, in the layout of the engine that reads it.
std::optional<Bytes> room_for(const View& view, const Operation& op, const MemoryInfo& memory,
                              const Config& config, const Choices& choices) {
  const Bytes dense = view.tensor().root().size();
  if (!is_weight_memory(config, memory)) return dense;
  if ((op.kind != OpKind::conv && op.kind != OpKind::matmul) || &view != &op.inputs[1]) return {};
  const NamedEngine* const engine = engine_for(config, op, choices);
  if (engine == nullptr || !has_port(*engine, memory)) return {};
  const Work work = work_of(op);
  return std::max(dense, engine->model->stored_weights(std::get<MatrixWork>(work)).value_or(dense));
}

bool try_place(Tensor& tensor, Bytes room, MemoryId memory, AddressRange part, Bytes spare,
               Placement& placement) {
  Tensor stored{.name = tensor.name, .shape = {room.count()}, .role = tensor.role};
  if (!placement.try_place(stored, memory, part, spare)) return false;
  tensor.memory = stored.memory;
  tensor.address = stored.address;
  return true;
}

// The most that the temporaries hold at once.
Bytes peak_of_temporaries(const Blueprint& blueprint, Bytes alignment) {
  std::vector<Bytes> born(blueprint.program.ops.size());
  std::vector<Bytes> freed(born.size());
  for (const auto& [tensor, uses] : blueprint.uses) {
    if (!is_automatic(*tensor) || !blueprint.is_transient(*tensor)) continue;
    const Bytes size{round_up(tensor->size().count(), alignment.count())};
    born[uses.first] += size;
    freed[uses.last] += size;
  }
  Bytes live;
  Bytes peak;
  for (std::size_t i = 0; i < born.size(); ++i) {
    peak = std::max(peak, live + born[i]);
    live = live + born[i] - freed[i];
  }
  return peak;
}

void place_at_home(const Declarations& weights, const Blueprint& blueprint, const Config& config,
                   const MemoryMap& memories, std::size_t instances) {
  Bytes spare;
  if (const std::optional<MemoryId> home = blueprint.inner_home) {
    const Bytes alignment = memories[*home].alignment;
    const Bytes free = blueprint.placement.room(*home, usable_range(config, memories[*home])).size;
    Bytes all = spare = peak_of_temporaries(blueprint, alignment) * instances;
    for (const auto& tensor : weights)
      all += Bytes{round_up(tensor->size().count(), alignment.count())};
    if (all > free) spare += Bytes{free.count() / staging_share};
    // Without a further memory, a temporary that finds no room fails as a weight would.
    if (memories[*home].name == blueprint.home) spare = 0_B;
  }
  for (const std::shared_ptr<Tensor>& tensor : weights) {
    if (const std::optional<MemoryId> home = blueprint.inner_home;
        home && blueprint.placement.try_place(*tensor, *home, usable_range(config, memories[*home]),
                                              spare)) {
      continue;
    }
    tensor->in = blueprint.home;
    blueprint.placement.place({tensor});
    tensor->in = automatic_memory;
  }
}

}  // namespace

Declarations place_weights(const Blueprint& blueprint, const Config& config,
                           const MemoryMap& memories, std::size_t instances) {
  std::unordered_map<const Tensor*, std::shared_ptr<Tensor>> unplaced;
  for (const std::shared_ptr<Tensor>& tensor : blueprint.program.tensors) {
    if (is_automatic(*tensor) && tensor->role == Role::weights) unplaced[tensor.get()] = tensor;
  }
  Declarations all;
  Declarations others;
  for (const Operation& op : blueprint.program.ops) {
    for_each_view(op, [&](const View& view, bool /*writes*/) {
      const auto found = unplaced.extract(&view.tensor().root());
      if (!found) return;
      const std::shared_ptr<Tensor>& tensor = all.emplace_back(found.mapped());
      const Choices choices = blueprint.book.of(op);
      for (const std::string& name : choices.weights_in) {
        const MemoryId id = blueprint.placement.find_memory(name, "compile.weights_in");
        if (memories[id].kind == MemoryKind::dram) break;
        const std::optional<Bytes> room = room_for(view, op, memories[id], config, choices);
        if (room && try_place(*tensor, *room, id, usable_range(config, memories[id]),
                              choices.weights_spare, blueprint.placement)) {
          return;
        }
      }
      others.push_back(tensor);
    });
  }
  place_at_home(others, blueprint, config, memories, instances);
  return all;
}

}  // namespace millrace
