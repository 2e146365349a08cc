#include "sim/compile/shards/shard_rules.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "sim/compile/lower/pipelined_gemm.hpp"
#include "sim/compile/shards/shard_copies.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

// The operation as it would meet the shards, if it can.
std::optional<Action> form_on_shards(const Operation& op) {
  if (op.is_compute()) return op.is(VectorForm::bags) ? std::nullopt : std::optional(op.action());
  if (op.is(ops::attention) ? !op.get<AttentionForm>().is_paged : !op.needs_a_unit())
    return op.action();
  if (!op.is(ops::copy) || op.is_multicast() || !op.directives.via.empty()) return std::nullopt;
  std::optional<AlignedCopy> aligned = align_sides(op);
  return aligned ? std::optional(std::move(aligned->copy)) : std::nullopt;
}

// Returns false if the view's tensor is no reshape of the whole of its root.
bool narrow_units(const View& view, ShardUnits& all) {
  const Tensor& tensor = view.tensor();
  const Tensor& root = tensor.root();
  Shape& units = all.try_emplace(&root, root.shape.size(), 1).first->second;
  if (root.is_packed()) units.back() = 8 / info(root.dtype).bits;
  if (tensor.shape == root.shape) return true;
  for (std::size_t i = 0; i < units.size(); ++i)
    units[i] = std::lcm(units[i], unit_for_reshape(root.shape, i, tensor.shape));
  return !root.is_packed() && tensor.size() == root.size();
}

// The size is generous: any operand may need buffers, and the result also wider sums.
Bytes least_tile_of(const Operation& op, const Choices& choices, Bytes alignment) {
  const LoopNest nest(op);
  const bool has_stages =
      op.is(ops::matmul) && choices.loader.schedule != LoaderSchedule::automatic;
  Shape size;
  for (const LoopNest::Loop& loop : nest.loops()) {
    const std::uint64_t given = choices.tile[static_cast<std::size_t>(loop.name)];
    size.push_back(
        std::min(round_up(std::max<std::uint64_t>(given, 1), loop.alignment), loop.extent));
  }
  Action tile = nest.op().action();
  nest.cut_largest(has_stages ? stage_size(nest, choices) : size, tile);
  Bytes room = size_of(DataType::i32, tile.output.elements()) + alignment;
  for_each_view(tile, [&](const View& view, bool /*writes*/) { room += view.bytes() + alignment; });
  return has_stages ? room * std::max<std::uint64_t>(choices.buffers, 2) : room;
}

}  // namespace

Bytes room_for_least_tiles(const Program& program, const CompileContext& context) {
  const Bytes alignment = context.memories[context.memories.l1_of(0)].alignment;
  Bytes room;
  for (const Operation& op : program.ops) {
    if (op.is_compute() && op.kind->loops != nullptr)
      room = std::max(room, least_tile_of(op, context.options.of(op), alignment));
  }
  return room;
}

ShardUnits find_shard_units(const Program& program) {
  ShardUnits units;
  std::unordered_set<const Tensor*> refused;
  for (const Operation& op : program.ops) {
    const std::optional<Action> form = form_on_shards(op);
    const auto narrow = [&](const View& view, bool /*writes*/) {
      if (!narrow_units(view, units) || !form || view.tensor().root().values)
        refused.insert(&view.tensor().root());
    };
    for_each_view(op, narrow);
    if (form) for_each_view(*form, narrow);
  }
  std::erase_if(units, [&](const auto& entry) { return refused.contains(entry.first); });
  return units;
}

}  // namespace millrace
