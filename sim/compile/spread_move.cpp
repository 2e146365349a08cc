#include "sim/compile/spread_move.hpp"

#include <algorithm>
#include "sim/compile/commands.hpp"

namespace millrace {
namespace {

class SpreadMove : public Lowering {
 public:
  explicit SpreadMove(std::deque<Task> parts) : cores_(parts.size()), parts_(std::move(parts)) {}

  bool emit(std::deque<Task>& tasks) override {
    if (parts_.empty()) return false;
    std::ranges::move(parts_, std::back_inserter(tasks));
    parts_.clear();
    return true;
  }

  Mapping mapping() const override { return {.engine = "dma", .cores = cores_}; }

 private:
  std::size_t cores_;
  std::deque<Task> parts_;
};

// A dimension that the output shares with the last input. With an extent of 1 there is none.
struct Cut {
  std::size_t from = 0, to = 0;
  std::uint64_t extent = 1;
};

// The outermost that gives most cores a part. The last stays whole, for the sake of long runs.
Cut find_cut(const Operation& op, std::size_t cores) {
  const Shape to = op.output.shape();
  if (op.kind != OpKind::copy) {
    const bool has_a_row_each =
        op.kind == OpKind::gather && !to.empty() && op.inputs[1].shape() == Shape{to[0]};
    return {.extent = has_a_row_each ? to[0] : 1};
  }
  const Shape from = permuted(op.inputs[0].shape(), op.permutation);
  const auto before = [](const Shape& shape, std::size_t dimension) {
    return elements_of({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(dimension)});
  };
  Cut best;
  for (std::size_t i = 0; i + 1 < from.size(); ++i) {
    for (std::size_t j = 0; j + 1 < to.size(); ++j) {
      if (from[i] == to[j] && before(from, i) == before(to, j) &&
          std::min(to[j], cores) > best.extent) {
        best = {op.permutation.empty() ? i : op.permutation[i], j, to[j]};
      }
    }
  }
  return best;
}

// Every core's DMA engine reaches those. A move that touches an L1 or the host has its own engine.
bool is_between_shared_memories(const CompileContext& context, const Operation& op) {
  const auto is_shared = [&](const View& view) {
    const MemoryKind kind = context.memories[view.memory()].kind;
    return kind == MemoryKind::l2 || kind == MemoryKind::sram || kind == MemoryKind::dram;
  };
  return is_shared(op.output) && std::ranges::all_of(op.inputs, is_shared);
}

}  // namespace

std::unique_ptr<Lowering> spread_move(CompileContext& context, const Task& move) {
  const Operation& op = move.op;
  const auto is_temporary = [](const View& view) { return view.tensor().root().is_short_lived; };
  if (!op.moves_data() || !op.via.empty() || op.core || !is_between_shared_memories(context, op) ||
      (!is_temporary(op.inputs[0]) && !is_temporary(op.output)) ||
      (op.kind == OpKind::copy && op.inputs[0].holds_weights())) {
    return nullptr;
  }
  const auto [from, to, extent] = find_cut(op, context.cores);
  const std::uint64_t each = ceil_div(extent, context.cores);

  std::deque<Task> parts;
  for (std::uint64_t begin = 0; begin < extent; begin += each) {
    const std::uint64_t count = std::min(each, extent - begin);
    Task& part = parts.emplace_back(
        Task{.op = {.kind = op.kind,
                    .inputs = op.inputs,
                    .output = op.output,
                    .permutation = op.permutation},
             .unit = Unit::dma_of(context.first_core +
                                  (context.next_core++ - context.first_core) % context.cores),
             .indices = indices_from(move.indices, begin),
             .progress = static_cast<double>(count) / static_cast<double>(extent)});
    if (extent == 1) continue;
    part.op.output.narrow(to, begin, count);
    part.op.inputs.back().narrow(from, begin, count);
  }
  return std::make_unique<SpreadMove>(std::move(parts));
}

}  // namespace millrace
