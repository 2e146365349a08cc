#include "sim/compile/lower/spread_move.hpp"

#include <algorithm>
#include <set>

namespace millrace {
namespace {

// A move of this size is worth the start-up of several engines.
constexpr Bytes long_move = 256_KiB;

class SpreadMove : public Lowering {
 public:
  explicit SpreadMove(std::deque<Task> parts) : parts_(std::move(parts)) {
    std::set<std::size_t> units;
    for (const Task& part : parts_) units.insert(part.unit.index);
    cores_ = units.size();
  }

  bool emit(std::deque<Task>& tasks) override {
    if (parts_.empty()) return false;
    std::ranges::move(parts_, std::back_inserter(tasks));
    parts_.clear();
    return true;
  }

  Mapping mapping() const override { return {.engine = "dma", .cores = cores_}; }

 private:
  std::deque<Task> parts_;
  std::size_t cores_;
};

// A dimension that the output shares with the last input. With an extent of 1 there is none.
struct Cut {
  std::size_t from = 0, to = 0;
  std::uint64_t extent = 1;
};

// Finds the outermost dimension that gives most cores a part. The last one stays whole, for the
// sake of long runs.
Cut find_cut(const Operation& op, std::size_t cores) {
  const Shape to = op.output.shape();
  if (!op.is(ops::copy)) {
    const bool has_a_row_each = op.is(ops::gather) && op.permutation().empty() && !to.empty() &&
                                op.inputs[1].shape() == Shape{to[0]};
    return {.extent = has_a_row_each ? to[0] : 1};
  }
  const Shape from = permuted(op.inputs[0].shape(), op.permutation());
  const auto before = [](const Shape& shape, std::size_t dimension) {
    return elements_of({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(dimension)});
  };
  // One long run can still be cut, unless that would split a byte.
  if (to.size() == 1 && from == to && op.output.bytes() >= long_move &&
      !op.output.tensor().is_packed())
    return {.extent = to[0]};
  Cut best;
  for (std::size_t i = 0; i + 1 < from.size(); ++i) {
    for (std::size_t j = 0; j + 1 < to.size(); ++j) {
      if (from[i] == to[j] && before(from, i) == before(to, j) &&
          std::min(to[j], cores) > best.extent) {
        best = {op.permutation().empty() ? i : op.permutation()[i], j, to[j]};
      }
    }
  }
  return best;
}

// Every core's DMA engine reaches the shared memories. A move that touches an L1 or the host has
// its own engine.
bool is_between_shared_memories(const CompileContext& context, const Operation& op) {
  const auto is_shared = [&](const View& view) {
    return context.memories[view.memory()].is_shared_sram() ||
           view.memory() == context.memories.dram();
  };
  return is_shared(op.output) && std::ranges::all_of(op.inputs, is_shared);
}

}  // namespace

std::unique_ptr<Lowering> emit_moves(std::deque<Task> parts) {
  return std::make_unique<SpreadMove>(std::move(parts));
}

std::unique_ptr<Lowering> spread_move(LoweringJob& job) {
  const Operation& op = job.op;
  CompileContext& context = job.context;
  const Task& move = job.direct_task();
  const auto is_temporary = [](const View& view) {
    return view.layout()->is_transient || view.tensor().root().is_short_lived;
  };
  // Without engines of the system, a long move would otherwise be left to one core.
  const bool is_long = context.config.system_dma.count == 0 && op.output.bytes() >= long_move;
  if (!op.directives.via.empty() || op.directives.core || op.is_multicast() ||
      !is_between_shared_memories(context, op) ||
      (!is_long && !is_temporary(op.inputs[0]) && !is_temporary(op.output)) ||
      (op.is(ops::copy) && op.inputs[0].holds_weights())) {
    return nullptr;
  }
  const auto [from, to, extent] = find_cut(op, context.cores);
  const std::uint64_t each = ceil_div(extent, context.cores);

  std::deque<Task> parts;
  for (std::uint64_t begin = 0; begin < extent; begin += each) {
    const std::uint64_t count = std::min(each, extent - begin);
    Task& part = parts.emplace_back(
        Task{.action = move.action,
             .unit = Unit::dma_of(context.first_core +
                                  (context.next_core++ - context.first_core) % context.cores),
             .indices = indices_from(move.indices, begin),
             .progress = static_cast<double>(count) / static_cast<double>(extent)});
    if (extent == 1) continue;
    part.action.output.narrow(to, begin, count);
    part.action.inputs.back().narrow(from, begin, count);
  }
  return emit_moves(std::move(parts));
}

}  // namespace millrace
