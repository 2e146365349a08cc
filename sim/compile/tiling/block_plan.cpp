#include "sim/compile/tiling/block_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace millrace {
namespace {

struct Block {
  Shape tiles;  // It has this many along each loop.
  Bytes bytes;
  std::array<Bytes, 2> of_operand;
  Blocks all;

  bool has_a_tile_for(std::size_t cores) const {
    return elements_of(tiles) / tiles.back() >= cores;
  }
};

class BlockRater {
 public:
  BlockRater(const TilingJob& job, const PlanOutline& plan)
      : job_(job), plan_(plan), part_(job.nest().op().action()) {}

  std::optional<Block> rate(const Shape& tiles) {
    const LoopNest& nest = job_.nest();
    const CompileContext& context = job_.context;
    Shape size = nest.extents();
    for (std::size_t loop = 0; loop < nest.output_loops(); ++loop)
      size[loop] = std::min(size[loop], tiles[loop] * plan_.tile.size[loop]);
    if (!nest.allows(size)) return std::nullopt;
    nest.cut_largest(size, part_);

    Block block{tiles};
    std::array<double, 2> each_ns{};
    for (const std::size_t operand : {0, 1}) {
      if (!plan_.staged.has(operand)) continue;
      const Footfall footfall(part_.inputs[operand]);
      const Bytes alignment = context.memories[*context.memories.l2()].alignment;
      block.of_operand[operand] = Bytes{round_up(footfall.bytes.count(), alignment.count())};
      block.bytes += block.of_operand[operand];
      each_ns[operand] = std::max(memory_ns(context, *context.memories.dram(), footfall),
                                  prefetch_ns(context, footfall));

      for (std::size_t loop = 0; loop < size.size(); ++loop) {
        const std::uint64_t extent = nest.loops()[loop].extent;
        if (nest.depends_on(operand, loop))
          each_ns[operand] *= real(extent) / real(round_up(extent, size[loop]));
      }
    }
    for (const Shape& order : nest.orders()) {
      const auto loads = [&](std::size_t operand) {
        return loads_of(nest, operand, nest.trips(size), order);
      };
      const double ns = each_ns[0] * loads(0) + each_ns[1] * loads(1);
      if (block.all.size.empty() || ns < block.all.dram_ns) block.all = {size, order, ns};
    }
    return block;
  }

 private:
  const TilingJob& job_;
  const PlanOutline& plan_;
  Action part_;
};

// The other half is for what streams through. Each partition holds what all cores read.
double half_of_cache(const CompileContext& context) {
  const SharedMemoryParams& l2 = *context.config.l2();
  return l2.cache_size().real() / real(l2.cache.partitions) * context.share_of_machine() / 2;
}

// The best of the blocks that are half as long in one loop.
std::optional<Block> halved(const Block& block, std::size_t output_loops, BlockRater& rater) {
  std::optional<Block> best;
  const auto score = [](const Block& each) { return each.all.dram_ns * each.bytes.real(); };
  for (std::size_t loop = 0; loop < output_loops; ++loop) {
    Shape tiles = block.tiles;
    tiles[loop] = ceil_div(tiles[loop], 2);
    std::optional<Block> smaller = tiles == block.tiles ? std::nullopt : rater.rate(tiles);
    if (smaller && (!best || score(*smaller) < score(*best))) best = std::move(smaller);
  }
  return best;
}

std::vector<Blocks> blocks_in_pairs(const TilingJob& job, const PlanOutline& plan) {
  const Bytes budget = block_budget(job.context, job.nest());

  BlockRater rater(job, plan);
  std::optional<Block> block = rater.rate(job.nest().trips(plan.tile.size));
  // Teams have their boxes side by side, so all of them are one block.
  const std::size_t loops = job.partition.boxes.size() == 1 ? job.nest().output_loops() : 0;
  while (block && block->bytes > budget) block = halved(*block, loops, rater);
  if (!block) return {};
  // Smaller blocks free their room sooner, so it takes those as long as DRAM has no more to do.
  while (block->bytes * 4 > budget) {
    std::optional<Block> smaller = halved(*block, loops, rater);
    if (!smaller || smaller->all.dram_ns > block->all.dram_ns * 1.001) break;
    // Only cores that work on the same block share a multicast.
    if (job.context.config.fabric.multicast && !smaller->has_a_tile_for(plan.cores)) break;
    block = std::move(smaller);
  }
  std::vector options{block->all};
  // The first block overlaps little, unless it has time to arrive early. So still smaller ones may
  // pay, as long as each core has a tile of them.
  while (!has_early_weights(job.nest().op(), job.context.config)) {
    block = halved(*block, loops, rater);
    if (!block || !block->has_a_tile_for(plan.cores)) break;
    options.push_back(block->all);
  }
  return options;
}

// The panel has one buffer, and the other operand two for one tile's width.
std::optional<Blocks> blocks_with_panel(const TilingJob& job, const PlanOutline& plan,
                                        std::size_t kept) {
  const LoopNest& nest = job.nest();
  const Bytes room = block_budget(job.context, nest) * 2;
  const Shape trips = nest.trips(plan.tile.size);
  Shape tiles = trips;
  for (std::size_t loop = 0; loop < nest.output_loops(); ++loop) {
    if (nest.depends_on(1 - kept, loop)) tiles[loop] = 1;
  }
  BlockRater rater(job, plan);
  for (std::size_t loop = 0; loop < nest.output_loops();) {
    std::optional<Block> block = rater.rate(tiles);
    if (!block || block->of_operand[kept] <= block->of_operand[1 - kept]) break;
    if (block->bytes + block->of_operand[1 - kept] <= room) {
      // The other must change whenever the panel does, or it would stand in the new panel's way.
      const auto loads = [&](std::size_t operand) {
        return loads_of(nest, operand, nest.trips(block->all.size), block->all.order);
      };
      if (loads(1 - kept) <= loads(kept)) break;
      block->all.stall_ns = (loads(kept) - 1) * block->of_operand[kept].real() /
                            supply_gb_s(job.context, nest.operand(kept));
      // Tiles can start on a panel that arrives along their reduction, if their cores are ready.
      if (!nest.runs_along_rows(kept, tiles.size() - 1)) block->all.stall_ns /= 2;
      return block->all;
    }
    if (tiles[loop] == 1) {
      ++loop;
    } else {
      tiles[loop] = ceil_div(trips[loop], ceil_div(trips[loop], tiles[loop] - 1));
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Staged> staging_options(const TilingJob& job) {
  const CompileContext& context = job.context;
  const std::optional<MemoryId> l2 = context.memories.l2();
  // On a core's DMA engine, a copy that runs ahead would hold up that core's tiles.
  if (!l2 || context.config.system_dma.count == 0 || !job.nest().op().is_product() ||
      job.partition.sum || job.choices.staging == Staging::off || context.room(*l2).size == 0_B) {
    return {Staged{}};
  }
  std::bitset<2> in_dram;
  for (const std::size_t operand : {0, 1})
    in_dram[operand] = job.nest().operand(operand).memory() == context.memories.dram();
  if (job.choices.staging == Staging::on) return {{in_dram, *l2}};

  std::vector<Staged> options;
  for (const std::bitset<2> operands : {0b00, 0b01, 0b10, 0b11}) {
    if ((operands & in_dram) == operands) options.push_back({operands, *l2});
  }
  return options;
}

Bytes block_budget(const CompileContext& context, const LoopNest& nest) {
  if (!context.memories.l2() || !nest.op().is_product()) return 0_B;
  const std::uint64_t room = context.room(*context.memories.l2()).size.count() / 2;
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(room) / 16, 1);
  const Bytes operands = nest.operand(0).bytes() + nest.operand(1).bytes();
  return Bytes{room} >= operands * 2 + 64_KiB ? operands * 2 + 64_KiB : Bytes{room / step * step};
}

bool overflows_cache(const TilingJob& job) {
  const LoopNest& nest = job.nest();
  return nest.op().is_product() && job.is_cached(0) && job.is_cached(1) &&
         (nest.operand(0).bytes() + nest.operand(1).bytes()).real() > half_of_cache(job.context);
}

Blocks plan_panels(const TilingJob& job, const PlanOutline& plan) {
  const LoopNest& nest = job.nest();
  const std::size_t kept = plan.tile.order == nest.orders().front() ? 1 : 0;
  const Shape trips = nest.trips(plan.tile.size);
  const auto has_loop = [&](std::size_t loop, bool is_shared) {
    return nest.depends_on(kept, loop) && nest.depends_on(1 - kept, loop) == is_shared;
  };
  // Each batch or group has its own part of both operands, so only one has to stay at a time.
  const double kept_bytes = nest.operand(kept).bytes().real();
  const double other_bytes = nest.operand(1 - kept).bytes().real();
  double excess = kept_bytes / half_of_cache(job.context);
  double tiles = 1;
  for (const std::size_t loop : plan.tile.order) {
    if (has_loop(loop, true)) {
      excess /= real(trips[loop]);
    } else {
      tiles *= real(trips[loop]);
    }
  }
  // A panel that is too wide to stay comes in once for each wave. Its cores still share it, so that
  // can be less than the other operand's passes over many narrow ones.
  const double waves = tiles / real(plan.cores);
  const auto bytes_with = [&](double count) {
    return kept_bytes * (count >= excess ? 1 : std::max(1.0, waves / count)) + other_bytes * count;
  };
  const auto cut_into = [&](double wanted) {
    Blocks panels{nest.extents(), plan.tile.order};
    double count = 1;
    for (const std::size_t loop : plan.tile.order) {
      if (!has_loop(loop, false) || count >= wanted) continue;
      const auto parts =
          static_cast<std::uint64_t>(std::min(std::ceil(wanted / count), real(trips[loop])));
      panels.size[loop] =
          std::min(panels.size[loop], ceil_div(trips[loop], parts) * plan.tile.size[loop]);
      count *= real(parts);
    }
    panels.dram_ns = bytes_with(count) / supply_gb_s(job.context, nest.operand(0));
    return panels;
  };
  return std::min(cut_into(excess), cut_into(std::sqrt(waves * kept_bytes / other_bytes)),
                  [](const Blocks& a, const Blocks& b) { return a.dram_ns < b.dram_ns; });
}

std::vector<Blocks> plan_blocks(const TilingJob& job, const PlanOutline& plan) {
  std::vector<Blocks> options = blocks_in_pairs(job, plan);
  if (options.empty() || !plan.staged.operands.all() || job.partition.boxes.size() > 1)
    return options;
  for (const std::size_t kept : {0, 1}) {
    const std::optional<Blocks> panels = blocks_with_panel(job, plan, kept);
    if (panels && panels->dram_ns < options.front().dram_ns) options.push_back(*panels);
  }
  return options;
}

}  // namespace millrace
