#include "sim/compile/tiling/prefetch_plan.hpp"

#include <algorithm>

#include "sim/compile/tiling/tile_search.hpp"

namespace millrace {
namespace {

// Weights that are staged can run further ahead than the tile buffers would let them.
constexpr double gain_from_running_ahead = 0.15;

// What the system's DMA engines can move out of DRAM together, in pieces of so many packets.
double staging_gb_s(const CompileContext& context, MemoryId to) {
  const DmaParams& dma = context.config.system_dma.dma;
  const FabricParams& fabric = context.config.fabric;
  const double latency_ns =
      to_ns(context.memories[*context.memories.dram()].idle_latency +
            context.memories[to].idle_latency + to_time(fabric.latency, fabric.clock) * 4);
  const double piece = (dma.packet * packets_of_a_piece).real();
  const double each = std::min({dma.width.real() * dma.clock.gigahertz(), fabric.port_gb_s(),
                                (dma.packet * dma.outstanding).real() / latency_ns,
                                piece / (to_ns(to_time(dma.startup, dma.clock)) + 1)});
  return std::min({each * static_cast<double>(context.config.system_dma.count),
                   context.memories[to].peak_gb_s / 2, context.memories[to].ports_gb_s});
}

struct Block {
  Shape tiles;  // It has this many along each loop.
  Shape size;
  Shape order;
  Bytes bytes;
  double dram_ns;
  double moved;  // All blocks together move this many bytes.
};

class BlockRater {
 public:
  BlockRater(const TilingJob& job, const TilePlan& plan)
      : job_(job),
        plan_(plan),
        from_dram_({job.context, job.nest, job.choices}, plan.shares.front().worker) {}

  std::optional<Block> rate(const Shape& tiles) {
    Block block{tiles, job_.nest.extents()};
    for (std::size_t loop = 0; loop < tiles.size(); ++loop) {
      block.size[loop] = std::min(block.size[loop], tiles[loop] * plan_.tile.size[loop]);
    }
    if (!job_.nest.allows(block.size)) return std::nullopt;
    from_dram_.consider(block.size, 1);
    const Bytes padding = job_.context.memories[job_.staged.memory].alignment;
    for (const std::size_t operand : {0, 1}) {
      if (job_.staged.has(operand)) block.bytes += from_dram_.bytes_of(operand) + padding;
    }
    for (const Shape& order : allowed_orders(job_)) {
      double ns = 0;
      double moved = 0;
      for (const std::size_t operand : {0, 1}) {
        if (!job_.staged.has(operand)) continue;
        ns += from_dram_.memory_ns(order, operand);
        moved += from_dram_.bytes_of(operand).real() * from_dram_.moves_of(operand, order);
      }
      if (block.order.empty() || ns < block.dram_ns) {
        block.order = order;
        block.dram_ns = ns;
        block.moved = moved;
      }
    }
    return block;
  }

  // What the other operands, and the first tiles of the staged ones, ask of DRAM.
  std::pair<double, double> direct_and_first_ns() {
    from_dram_.consider(plan_.tile.size, plan_.shares.size());
    const double steps = static_cast<double>(elements_of(job_.nest.trips(plan_.tile.size)));
    double direct = 0;
    double first = 0;
    for (std::size_t operand = 0; operand < job_.nest.operand_count(); ++operand) {
      const View& view = job_.nest.operand(operand);
      const MemoryInfo& memory = job_.context.memories[view.memory()];
      if (memory.kind != MemoryKind::dram) continue;
      if (!job_.staged.has(operand)) {
        direct += from_dram_.memory_ns(plan_.tile.order, operand);
      } else if (!view.holds_weights()) {
        const double tiles = std::min(steps, static_cast<double>(plan_.shares.size()));
        first += to_ns(memory.idle_latency) +
                 from_dram_.bytes_of(operand).real() * tiles / memory.peak_gb_s;
      }
    }
    return {direct, first};
  }

 private:
  const TilingJob& job_;
  const TilePlan& plan_;
  TileEstimator from_dram_;
};

// The best of the blocks that are half as long in one loop.
std::optional<Block> halved(const Block& block, std::size_t output_loops, BlockRater& rater) {
  std::optional<Block> best;
  const auto score = [](const Block& each) { return each.dram_ns * each.bytes.real(); };
  for (std::size_t loop = 0; loop < output_loops; ++loop) {
    Shape tiles = block.tiles;
    tiles[loop] = ceil_div(tiles[loop], 2);
    std::optional<Block> smaller = tiles == block.tiles ? std::nullopt : rater.rate(tiles);
    if (smaller && (!best || score(*smaller) < score(*best))) best = std::move(smaller);
  }
  return best;
}

}  // namespace

std::vector<Staged> staging_options(const CompileContext& context, const LoopNest& nest,
                                    const Choices& choices) {
  const std::optional<MemoryId> l2 = context.memories.l2();
  // On a core's DMA engine, a copy that runs ahead would hold up that core's tiles.
  if (!l2 || context.config.system_dma.count == 0 || nest.op().is_vector() ||
      choices.staging == Staging::off || context.room(*l2).size == 0_B) {
    return {Staged{}};
  }
  Staged weights{.memory = *l2};
  Staged all = weights;
  for (const std::size_t operand : {0, 1}) {
    const View& view = nest.operand(operand);
    all.operands[operand] = context.memories[view.memory()].kind == MemoryKind::dram;
    weights.operands[operand] = all.operands[operand] && view.holds_weights();
  }
  if (choices.staging == Staging::on) return {all};
  std::vector<Staged> options{Staged{}};
  for (const Staged& staged : {weights, all}) {
    if (staged.operands != options.back().operands) options.push_back(staged);
  }
  return options;
}

bool plan_blocks(const TilingJob& job, TilePlan& plan) {
  const Bytes budget = job.block_budget();
  BlockRater rater(job, plan);
  std::optional<Block> block = rater.rate(job.nest.trips(plan.tile.size));
  while (block && block->bytes > budget) block = halved(*block, job.nest.output_loops(), rater);
  if (!block) return false;

  const auto [direct_ns, first_ns] = rater.direct_and_first_ns();
  plan.block = block->size;
  plan.block_order = block->order;
  const double engines_ns = block->moved / staging_gb_s(job.context, job.staged.memory);
  plan.memory_ns = std::max({plan.memory_ns, block->dram_ns + direct_ns, engines_ns});
  plan.total_ns =
      std::max(plan.total_ns, plan.memory_ns * (1 + TileEstimator::slack_weight)) + first_ns;
  const bool has_weights = (job.staged.has(0) && job.nest.operand(0).holds_weights()) ||
                           (job.staged.has(1) && job.nest.operand(1).holds_weights());
  if (has_weights && engines_ns <= block->dram_ns &&
      budget >= plan.shares.front().worker.room.size) {
    plan.total_ns *= 1 - gain_from_running_ahead;
  }
  return true;
}

}  // namespace millrace
