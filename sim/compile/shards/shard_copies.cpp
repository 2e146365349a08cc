#include "sim/compile/shards/shard_copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/ir/operation.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

// Splits a dimension of the view's shape in two, of which the second has `inner` positions.
bool split_dimension(View& view, std::size_t dimension, std::uint64_t inner) {
  const std::size_t index = view.axis_of(dimension);
  const View::Axis axis = view.axes()[index];
  Tensor tensor = view.tensor();
  if (axis.step != 1 || axis.begin % inner != 0 || tensor.shape[index] % inner != 0 ||
      tensor.shape.size() == max_rank || tensor.is_packed())
    return false;
  const auto next = static_cast<std::ptrdiff_t>(index) + 1;
  tensor.shape[index] /= inner;
  tensor.shape.insert(tensor.shape.begin() + next, inner);
  tensor.base = view.shared_root();
  tensor.values = nullptr;
  View::Axes axes = view.axes();
  axes[index] = {axis.begin / inner, axis.count / inner};
  axes.insert(axes.begin() + next, {.count = inner});
  view = View(std::make_shared<const Tensor>(std::move(tensor)), axes, view.layout());
  return true;
}

// Follows a split of the source's dimension that arrives at `place`.
void split_permutation(Shape& permutation, std::size_t place) {
  const std::uint64_t dimension = permutation[place];
  for (std::uint64_t& each : permutation) each += each > dimension ? 1 : 0;
  permutation.insert(permutation.begin() + static_cast<std::ptrdiff_t>(place) + 1, dimension + 1);
}

bool is_next_turn(const Task& before, const Task& copy) {
  if (!before.action.is(ops::copy) || before.unit.kind != copy.unit.kind ||
      before.unit.index != copy.unit.index || copy.action.is_core_copy())
    return false;
  const auto is_in_next_l1 = [](const View& first, const View& second) {
    return first.is_in_l1() && second.is_in_l1() && first.memory() < second.memory() &&
           first.axes() == second.axes() && first.tensor().shape == second.tensor().shape;
  };
  const Action& a = before.action;
  const Action& b = copy.action;
  return (a.output.layout() == b.output.layout() && is_in_next_l1(a.inputs[0], b.inputs[0])) ||
         (a.inputs[0].layout() == b.inputs[0].layout() && is_in_next_l1(a.output, b.output));
}

void check_reach(const Operation& op, const Topology& topology, Unit unit, const View& piece) {
  if (!piece.is_in_l1() || topology.reaches(unit, piece.memory())) return;
  op.fail(fmt::format("core {} needs '{}', but cannot address {}; set cores.reaches_other_l1",
                      unit.index, piece.tensor().name, topology.memories()[piece.memory()].name));
}

}  // namespace

std::optional<AlignedCopy> align_sides(const Action& copy) {
  AlignedCopy aligned{copy};
  View& from = aligned.copy.inputs[0];
  View& to = aligned.copy.output;
  Shape order = copy.permutation();
  if (order.empty()) {
    order.resize(from.shape().size());
    std::iota(order.begin(), order.end(), 0);
  }
  for (std::size_t i = 0, j = 0; i < order.size() && j < to.shape().size();) {
    const std::uint64_t read = from.shape()[order[i]];
    const std::uint64_t written = to.shape()[j];
    if (read == 1 || written == 1) {
      ++(read == 1 ? i : j);
      continue;
    }
    if (read < written && (copy.is_multicast() || !split_dimension(to, j, written / read)))
      return std::nullopt;
    if (read > written) {
      if (!split_dimension(from, order[i], read / written)) return std::nullopt;
      split_permutation(order, i);
    }
    ++i;
    ++j;
  }
  if (!copy.permutation().empty()) aligned.copy.edit<Rearrangement>().permutation = order;

  const Shape read = from.shape();
  const Shape written = to.shape();
  for (std::size_t i = 0, j = 0; i < order.size(); ++i) {
    if (read[order[i]] == 1) continue;
    while (written[j] == 1) ++j;
    aligned.dimensions.emplace_back(order[i], j++);
  }
  return aligned;
}

std::vector<Action> copies_between_shards(const Operation& op, const Action& copy) {
  const std::optional<AlignedCopy> aligned = align_sides(copy);
  if (!aligned) {
    op.fail(fmt::format("regrouping {} as {} is not modelled for a sharded tensor",
                        describe(copy.inputs[0]), describe(copy.output)));
  }
  if (copy.is_multicast() && copy.any_output(std::mem_fn(&View::is_sharded)))
    op.fail("a multicast to a sharded tensor is not modelled");

  std::vector<Action> copies;
  for (const ShardPiece& target : pieces_of(aligned->copy.output)) {
    View from = aligned->copy.inputs[0];
    const Shape size = target.view.shape();
    for (const auto& [read, written] : aligned->dimensions)
      from.narrow(read, target.begin[written], size[written]);
    for (const ShardPiece& source : pieces_of(from)) {
      Action& piece = copies.emplace_back(aligned->copy);
      piece.inputs[0] = source.view;
      piece.output = target.view;
      const Shape part = source.view.shape();
      piece.for_each_output([&](View& to) {
        for (const auto& [read, written] : aligned->dimensions)
          to.narrow(written, source.begin[read], part[read]);
      });
    }
  }
  return copies;
}

void add_shard_copy(Task copy, std::deque<Task>& tasks) {
  if (!tasks.empty() && is_next_turn(tasks.back(), copy))
    copy.action.edit<Rearrangement>().continues = true;
  tasks.push_back(std::move(copy));
}

bool staggers_shards(const Config& config, std::size_t core, Bytes bytes) {
  const DmaParams& dma = config.cores[core].dma;
  return bytes.real() / config.fabric.port_gb_s() > to_ns(to_time(dma.startup, dma.clock)) / 2;
}

void split_sharded_copies(const Operation& op, const CompileContext& context,
                          std::deque<Task>& tasks) {
  if (std::ranges::none_of(tasks, has_shards, &Task::action)) return;
  for (Task& task : std::exchange(tasks, {})) {
    if (!has_shards(task.action)) {
      tasks.push_back(std::move(task));
      continue;
    }
    if (!task.action.is(ops::copy))
      op.fail(fmt::format("a {} on a sharded tensor is not modelled", task.action.kind->name));
    std::vector<Action> pieces = copies_between_shards(op, task.action);
    const Action whole = std::exchange(task.action, {});
    if (!whole.is_multicast() &&
        staggers_shards(context.config, task.unit.index, whole.moved_bytes())) {
      std::ranges::rotate(
          pieces, pieces.begin() + static_cast<std::ptrdiff_t>(task.unit.index % pieces.size()));
    }
    task.progress /= static_cast<double>(pieces.size());
    for (Action& action : pieces) {
      check_reach(op, context.topology, task.unit, action.inputs[0]);
      if (!whole.is_multicast()) check_reach(op, context.topology, task.unit, action.output);
      Task piece = task;
      piece.action = std::move(action);
      add_shard_copy(std::move(piece), tasks);
    }
  }
}

}  // namespace millrace
