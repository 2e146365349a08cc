#include "sim/compile/memory/weight_placement.hpp"

#include <algorithm>

#include "sim/compile/tiling/worker.hpp"

namespace millrace {
namespace {

// A weight memory is a shared memory, other than L2, to which an engine has a port.
bool is_weight_memory(const CompileContext& context, MemoryId memory) {
  return context.memories[memory].kind == MemoryKind::sram &&
         std::ranges::any_of(all_units(context.config), [&](Unit unit) {
           return unit.kind == Unit::Kind::engine && context.topology.reaches(unit, memory);
         });
}

// The room that an operand of `op` takes in `memory`. A weight memory holds only what is read
// there in place, in the form of the engine that reads it.
std::optional<Bytes> room_for(const View& view, const Operation& op, MemoryId memory,
                              const CompileContext& context, const Choices& choices) {
  const Bytes dense = view.tensor().root().size();
  if (!is_weight_memory(context, memory)) return dense;
  if (!op.is_product() || &view != &op.inputs[1]) return {};
  const std::optional<Unit> engine = engine_for(context.config, op, choices);
  if (!engine || !context.topology.reaches(*engine, memory)) return {};
  const EngineModel& model = *context.config.cores[engine->index].engines[engine->engine].model;
  return std::max(dense, model.stored_weights(std::get<MatrixWork>(op.work())).value_or(dense));
}

// Tries the memories of `weights_in` for the weights that `op` reads or writes as `view`.
std::optional<Layout> try_preferred_memories(const View& view, const Operation& op,
                                             const CompileContext& context) {
  const Choices choices = context.options.of(op);
  for (const std::string& name : choices.weights_in) {
    const MemoryId id = find_memory(context.memories, name, "compile.weights_in");
    if (id == context.memories.dram()) break;
    const std::optional<Bytes> room = room_for(view, op, id, context, choices);
    if (!room) continue;
    const Tensor stored{
        .name = view.tensor().root().name, .shape = {room->count()}, .role = Role::weights};
    if (const auto layout =
            context.placement.try_allocate(stored, id, context.parts[id], choices.weights_spare))
      return layout;
  }
  return std::nullopt;
}

// The most that the temporaries hold at once.
Bytes peak_of_temporaries(const ProgramPlan& plan, Bytes alignment) {
  std::vector<Bytes> born(plan.program.ops.size());
  std::vector<Bytes> freed(born.size());
  for (const auto& [tensor, uses] : plan.uses) {
    if (!tensor->is_automatic() || !plan.is_transient(*tensor)) continue;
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

// The room that weights leave in the inner home, for temporaries and for prefetching the others.
Bytes spare_in_inner_home(const Declarations& weights, const ProgramPlan& plan,
                          const CompileContext& context, std::size_t instances) {
  // Without a further memory, a temporary that finds no room fails as a weight would.
  if (!plan.inner_home || plan.inner_home == plan.home) return 0_B;
  const Bytes alignment = context.memories[*plan.inner_home].alignment;
  const Bytes free = context.free_room(*plan.inner_home).size;
  const Bytes temporaries = peak_of_temporaries(plan, alignment) * instances;
  Bytes all = temporaries;
  for (const auto& tensor : weights)
    all += Bytes{round_up(tensor->size().count(), alignment.count())};
  return temporaries + Bytes{all > free ? free.count() / prefetch_share : 0};
}

}  // namespace

std::vector<View> place_weights(const ProgramPlan& plan, const CompileContext& context,
                                std::size_t instances) {
  Placement& placement = context.placement;
  std::unordered_map<const Tensor*, std::shared_ptr<Tensor>> unplaced;
  for (const std::shared_ptr<Tensor>& tensor : plan.program.tensors) {
    if (tensor->is_automatic() && tensor->role == Role::weights) unplaced[tensor.get()] = tensor;
  }
  Declarations all;
  Declarations for_home;
  for (const Operation& op : plan.program.ops) {
    for_each_view(op, [&](const View& view, bool /*writes*/) {
      const auto found = unplaced.extract(&view.tensor().root());
      if (!found) return;
      all.push_back(found.mapped());
      if (const std::optional<Layout> layout = try_preferred_memories(view, op, context)) {
        placement.keep(found.mapped(), *layout);
      } else {
        for_home.push_back(found.mapped());
      }
    });
  }

  const Bytes spare = spare_in_inner_home(for_home, plan, context, instances);
  for (const std::shared_ptr<Tensor>& tensor : for_home) {
    std::optional<Layout> layout;
    if (const auto inner = plan.inner_home)
      layout = placement.try_allocate(*tensor, *inner, context.parts[*inner], spare);
    placement.keep(tensor, layout ? *layout : placement.allocate(*tensor, plan.home));
  }
  std::vector<View> placed;
  for (const std::shared_ptr<Tensor>& tensor : all)
    placed.emplace_back(tensor, placement.layout_of(*tensor));
  return placed;
}

}  // namespace millrace
