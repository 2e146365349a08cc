#include "sim/compile/lower/split_reduction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/compile/lower/tiles.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// The estimates are rough, so a second pass must promise this much.
constexpr double worthwhile = 0.85;

// Emits the parts side by side, and then their sum.
class SplitReduction : public Lowering {
 public:
  SplitReduction(std::vector<std::unique_ptr<Lowering>> parts, std::unique_ptr<Lowering> sum)
      : mapping_(parts.front()->mapping()),
        share_(1 / static_cast<double>(parts.size())),
        sum_(std::move(sum)) {
    for (std::size_t i = 1; i < parts.size(); ++i) {
      mapping_.cores += parts[i]->mapping().cores;
      mapping_.steps += parts[i]->mapping().steps;
    }
    mapping_.notes.push_back(fmt::format("split_k={}", parts.size()));
    std::ranges::move(parts, std::back_inserter(parts_));
  }

  bool emit(std::deque<Task>& tasks) override {
    while (!parts_.empty()) {
      std::unique_ptr<Lowering> part = std::move(parts_.front());
      parts_.pop_front();
      if (!part->emit(tasks)) continue;
      tasks.back().progress *= share_;
      parts_.push_back(std::move(part));
      return true;
    }
    if (!sum_->emit(tasks)) return false;
    tasks.back().progress = 0;
    return true;
  }

  Mapping mapping() const override { return mapping_; }

 private:
  Mapping mapping_;
  double share_;
  std::deque<std::unique_ptr<Lowering>> parts_;
  std::unique_ptr<Lowering> sum_;
};

// Returns 1 where a split is not worth a look: sums that outweigh the operands would only add
// traffic.
std::uint64_t parts_to_try(const LoopNest& nest, const std::vector<Worker>& workers,
                           const Choices& choices) {
  const Operation& op = nest.op();
  if (op.is_vector() || op.get<Window>().groups > 1) return 1;
  const std::uint64_t most =
      std::min<std::uint64_t>(workers.size(), find_vector_function("add")->max_inputs);
  if (choices.split_k != 0) return std::min(choices.split_k, most);
  if (!workers[0].params->engines[workers[0].engine].rules.split_depth) return 1;
  if (workers[0].model().counts_whole_operations() || std::ranges::max(choices.tile) != 0) return 1;
  const Bytes sums = size_of(DataType::i32, op.output.elements()) * most;
  return sums * 4 <= op.inputs[0].bytes() + op.inputs[1].bytes() ? most : 1;
}

std::optional<MemoryId> memory_for(const CompileContext& context, Bytes sums) {
  for (const std::optional<MemoryId> memory : {context.memories.l2(), context.memories.dram()}) {
    if (memory && context.room(*memory).size >= sums) return memory;
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Lowering> split_reduction(CompileContext& context, const LoopNest& nest,
                                          const std::vector<Worker>& workers,
                                          const Choices& choices, double unsplit_ns) {
  const std::uint64_t tried = parts_to_try(nest, workers, choices);
  if (tried == 1) return nullptr;
  const Operation& op = nest.op();
  const LoopNest::Loop& depth = nest.loops().back();
  const std::uint64_t granule = choices.split_k != 0 ? 1 : workers[0].model().granules().k;
  Shape size = nest.extents();
  size.back() = round_up(ceil_div(depth.extent, tried), std::lcm(depth.alignment, granule));
  const std::uint64_t count = ceil_div(depth.extent, size.back());
  if (count == 1) return nullptr;

  const Bytes each{round_up(size_of(DataType::i32, op.output.elements()).count(), (4_KiB).count())};
  const std::optional<MemoryId> memory = memory_for(context, each * count);
  Operation sum{
      {.kind = &ops::vector("add"), .output = op.output, .addend = op.addend, .then = op.then},
      {.where = op.origin.where, .name = op.origin.name}};
  const Address start = memory ? context.room(*memory).begin : Address{};
  for (std::uint64_t i = 0; i < count; ++i) {
    sum.inputs.push_back(scratch_view({.name = "sums",
                                       .shape = op.output.shape(),
                                       .dtype = partial_sum_type(op.inputs[0].dtype())},
                                      {memory.value_or(0), start + each * i}));
  }

  if (!memory || !has_engines_for(context.config, sum)) {
    if (choices.split_k == 0) return nullptr;
    op.fail(fmt::format("compile.split_k needs a vector engine, and {} of L2 or DRAM for the sums",
                        to_text(each * count)));
  }

  Choices unstaged = choices;
  unstaged.staging = Staging::off;
  std::vector<std::pair<LoopNest, TilePlan>> plans;
  double slowest_ns = 0;
  double memory_ns = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    Operation part = op;
    nest.cut(nest.tile_at(nest.whole(), size, nest.orders()[0], i), part);
    part.addend.reset();
    part.then.clear();
    part.output = sum.inputs[i];

    std::vector<Worker> own_workers;
    for (std::size_t member = i; member < workers.size(); member += count) {
      own_workers.push_back(workers[member]);
      own_workers.back().fused_engine.reset();
    }
    LoopNest part_nest(std::move(part));
    TilePlan plan = plan_tiles(context, part_nest, own_workers, unstaged);
    slowest_ns = std::max(slowest_ns, plan.total_ns);
    memory_ns += plan.memory_ns;
    plans.emplace_back(std::move(part_nest), std::move(plan));
  }
  unstaged.tile = {};
  LoopNest sum_nest(sum);
  TilePlan sum_plan =
      plan_tiles(context, sum_nest, find_workers(context, sum, std::nullopt, choices), unstaged);
  if (choices.split_k == 0 &&
      std::max(slowest_ns, memory_ns) + sum_plan.total_ns > worthwhile * unsplit_ns) {
    return nullptr;
  }

  std::vector<std::unique_ptr<Lowering>> parts;
  for (auto& [part, plan] : plans)
    parts.push_back(emit_tiles(context, std::move(part), std::move(plan)));
  return std::make_unique<SplitReduction>(
      std::move(parts), emit_tiles(context, std::move(sum_nest), std::move(sum_plan)));
}

}  // namespace millrace
