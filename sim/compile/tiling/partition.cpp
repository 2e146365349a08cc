#include "sim/compile/tiling/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "sim/io/quantity.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

bool reach_each_other(const std::vector<Worker>& workers) {
  return std::ranges::all_of(workers,
                             [](const Worker& worker) { return worker.params->reaches_other_l1; });
}

// Fills in what follows from the boxes.
Partition completed(Partition partition) {
  const LoopNest& nest = partition.nest;
  partition.largest = partition.boxes[0].size;
  for (const Tile& box : partition.boxes) {
    std::ranges::transform(box.size, partition.largest, partition.largest.begin(),
                           [](std::uint64_t a, std::uint64_t b) { return std::max(a, b); });
  }
  for (std::size_t operand = 0; operand < nest.operand_count(); ++operand) {
    std::set<Shape> starts;
    for (Tile box : partition.boxes) {
      for (std::size_t loop = 0; loop < box.begin.size(); ++loop)
        box.begin[loop] *= nest.depends_on(operand, loop) ? 1 : 0;
      starts.insert(box.begin);
    }
    partition.distinct.push_back(starts.size());
    partition.is_local.push_back(nest.operand(operand).is_sharded() &&
                                 partition.boxes.size() == partition.workers.size());
  }
  Action part = nest.op().action();
  for (std::size_t team = 0; team < partition.boxes.size(); ++team) {
    nest.cut(partition.boxes[team], part);
    std::size_t operand = 0;
    for_each_view(part, [&](const View& view, bool writes) {
      const View& own = writes && partition.sum ? partition.sums[team] : view;
      if (partition.is_local[operand] && !whole_piece_in(own, partition.workers[team].l1))
        partition.is_local[operand] = false;
      ++operand;
    });
  }
  return partition;
}

std::optional<Partition> divide_by_owners(const LoopNest& nest,
                                          const std::vector<Worker>& workers) {
  Partition partition{nest};
  for (const ShardPiece& piece : pieces_of(nest.op().output)) {
    const auto owner = std::ranges::find(workers, piece.view.memory(), &Worker::l1);
    const std::optional<Tile> box = nest.box_of_output({piece.begin, piece.view.shape()});
    if (owner == workers.end() || !box) return std::nullopt;
    partition.workers.push_back(*owner);
    partition.boxes.push_back(*box);
  }
  return completed(std::move(partition));
}

// The sums wait in L2, or else at the top of the L1 of each team's first core, or else in DRAM.
std::vector<View> place_sums(const CompileContext& context, const Tensor& sums, std::uint64_t count,
                             std::vector<Worker>& workers) {
  const Bytes each{round_up(sums.size().count(), (4_KiB).count())};
  std::vector<View> places;
  const auto try_shared = [&](std::optional<MemoryId> memory) {
    if (!places.empty() || !memory || context.room(*memory).size < each * count) return;
    for (std::uint64_t i = 0; i < count; ++i)
      places.push_back(scratch_view(sums, {*memory, context.room(*memory).begin + each * i}));
  };
  try_shared(context.memories.l2());
  const auto is_roomy = [each](const Worker& worker) { return worker.room.size >= each * 4; };
  if (places.empty() && reach_each_other(workers) && std::ranges::all_of(workers, is_roomy)) {
    for (Worker& worker : workers) {
      worker.room.size = worker.set_size(1, each);
      if (places.size() == count) continue;
      // As a shard, it ties no operation to its core.
      Shards::Form form{Cuts(sums.shape.size(), {0}),
                        {scratch_view(sums, {worker.l1, worker.room.end(), true})}};
      places.push_back(
          scratch_view(sums, {.memory = worker.l1,
                              .address = worker.room.end(),
                              .shards = std::make_shared<Shards>(sums.shape, std::move(form))}));
    }
  }
  try_shared(context.memories.dram());
  return places;
}

std::optional<Partition> divide_reduction(const CompileContext& context, const LoopNest& nest,
                                          std::vector<Worker> workers, const Choices& choices,
                                          std::uint64_t count) {
  const Operation& op = nest.op();
  const LoopNest::Loop& depth = nest.loops().back();
  std::uint64_t unit = std::lcm(depth.alignment, workers[0].model().granules().k);
  if (choices.split_k != 0 && ceil_div(depth.extent, unit) < count) {
    unit = depth.alignment;
    count = std::min(count, ceil_div(depth.extent, unit));
  }
  if (count == 1 || ceil_div(depth.extent, unit) < count) return std::nullopt;
  workers.resize(workers.size() / count * count);
  for (Worker& worker : workers) worker.fused_engine.reset();

  const Tensor sums{
      .name = "sums", .shape = op.output.shape(), .dtype = partial_sum_type(op.inputs[0].dtype())};
  Operation sum{{.kind = &ops::vector("add"),
                 .inputs = place_sums(context, sums, count, workers),
                 .output = op.output,
                 .addend = op.addend,
                 .then = op.then},
                {.where = op.origin.where, .name = op.origin.name}};
  if (sum.inputs.empty() || !has_engines_for(context.config, sum)) {
    if (choices.split_k == 0) return std::nullopt;
    op.fail(fmt::format("compile.split_k needs a vector engine, and {} of L2 or DRAM for the sums",
                        to_text(sums.size() * count)));
  }

  Operation part = op;
  part.addend.reset();
  part.then.clear();
  part.output = sum.inputs[0];
  Partition partition{LoopNest(std::move(part)), std::move(workers)};
  for (std::uint64_t i = 0; i < count; ++i) {
    Tile& box = partition.boxes.emplace_back(nest.whole());
    box.begin.back() = even_start(depth.extent, count, unit, i);
    box.size.back() = even_start(depth.extent, count, unit, i + 1) - box.begin.back();
  }
  partition.sums = sum.inputs;
  partition.sum = std::move(sum);
  return completed(std::move(partition));
}

}  // namespace

std::vector<Division> divisions_for(const CompileContext& context, const LoopNest& nest,
                                    const std::vector<Worker>& workers, const Choices& choices) {
  const Operation& op = nest.op();
  const bool can_split = op.is_product() && op.get<Window>().groups == 1;
  const std::uint64_t most =
      can_split ? std::min<std::uint64_t>(workers.size(), find_vector_function("add")->max_inputs)
                : 1;
  if (const Division asked{std::min(choices.split_k, most)};
      asked.split > 1 && divide(context, nest, workers, choices, asked))
    return {asked};

  std::vector<Division> divisions;
  if (op.output.is_sharded() && divide_by_owners(nest, workers)) {
    divisions.push_back({.by_owners = true});
    if (!reach_each_other(workers)) return divisions;
  }
  divisions.emplace_back();
  const NamedEngine& engine = workers[0].params->engines[workers[0].engine];
  if (choices.split_k != 0 || !engine.rules.split_depth ||
      engine.model->counts_whole_operations() || std::ranges::max(choices.tile) != 0)
    return divisions;
  // Sums that outweigh the operands would only add traffic.
  for (std::uint64_t parts = most; parts > 1; --parts) {
    if (most % parts != 0 && !std::has_single_bit(parts)) continue;
    const Bytes sums = size_of(DataType::i32, op.output.elements()) * parts;
    if (sums * 2 <= op.inputs[0].bytes() + op.inputs[1].bytes()) divisions.push_back({parts});
  }
  return divisions;
}

std::optional<Partition> divide(const CompileContext& context, const LoopNest& nest,
                                const std::vector<Worker>& workers, const Choices& choices,
                                Division division) {
  if (division.by_owners) return divide_by_owners(nest, workers);
  if (division.split > 1) return divide_reduction(context, nest, workers, choices, division.split);
  return completed({nest, workers, {nest.whole()}});
}

}  // namespace millrace
