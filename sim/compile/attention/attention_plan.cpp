#include "sim/compile/attention/attention_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "sim/compile/attention/attention_pace.hpp"
#include "sim/compile/memory/no_room.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// The estimate sees no queues, so it cannot rank plans that are this close. Of those, the one that
// keeps the machine least busy is taken, since it has the shortest queues.
constexpr double attention_tie = 0.02;

// Sizes up to `extent`: 1, 2, 3, 4, 6, 8, 12 and so on, and those that cut it into a few equal
// parts.
std::set<std::uint64_t> sizes_up_to(std::uint64_t extent) {
  constexpr std::uint64_t few = 8;
  std::set<std::uint64_t> sizes;
  for (std::uint64_t power = 1; power <= extent; power *= 2)
    sizes.insert({power, std::min(power * 3, extent)});
  for (std::uint64_t parts = 1; parts <= few; ++parts) sizes.insert(ceil_div(extent, parts));
  return sizes;
}

bool are_like_cores(const AttentionCore& a, const AttentionCore& b) {
  return have_like_engines(a, b) && a.worker.room.size == b.worker.room.size;
}

auto find_kind(std::vector<LikeCores>& kinds, const AttentionCore& core) {
  return std::ranges::find_if(
      kinds, [&](const LikeCores& like) { return are_like_cores(*like.first, core); });
}

class AttentionSearch {
 public:
  AttentionSearch(LoweringJob& job, const AttentionOperands& operands)
      : job_(job),
        operands_(operands),
        sizes_(operands.sizes()),
        mask_(operands.form().mask),
        choices_(job.choices()),
        cores_(find_attention_cores(job)) {
    for (const AttentionCore& core : cores_) {
      auto kind = find_kind(kinds_, core);
      if (kind == kinds_.end()) kind = kinds_.insert(kind, {&core});
      ++kind->count;
    }
    core_counts_ = sizes_up_to(cores_.size());
  }

  AttentionPlan best_plan() {
    for (std::uint64_t sets = choices_.buffers; sets > 0 && candidates_.empty(); --sets) {
      for (AttentionBlocking blocking : blocks_of_queries()) {
        blocking.buffer_sets = sets;
        try_splits(blocking);
      }
    }
    if (candidates_.empty()) refuse();
    const double fastest_ns = std::ranges::min(candidates_, {}, &Candidate::total_ns).total_ns;
    std::erase_if(candidates_, [fastest_ns](const Candidate& candidate) {
      return candidate.total_ns > fastest_ns * (1 + attention_tie);
    });
    const Candidate& best = *std::ranges::min_element(candidates_, {}, &Candidate::busy_ns);
    AttentionPlan plan{
        .blocking = best.blocking, .partials = best.partials, .total_ns = best.total_ns};
    std::vector<LikeCores> wanted = best.kinds;
    for (const AttentionCore& core : cores_) {
      const auto kind = find_kind(wanted, core);
      if (kind == wanted.end() || kind->count == 0) continue;
      --kind->count;
      plan.cores.push_back(core);
    }
    return plan;
  }

 private:
  struct Candidate {
    AttentionBlocking blocking;
    MemoryId partials;
    std::vector<LikeCores> kinds;  // It takes so many cores of each.
    double total_ns = 0, busy_ns = 0;
  };

  std::uint64_t given(LoopName loop) const { return choices_.tile[static_cast<std::size_t>(loop)]; }
  std::set<std::uint64_t> sizes_for(LoopName loop, std::uint64_t extent) const {
    if (given(loop) != 0) return {std::min(given(loop), extent)};
    std::set<std::uint64_t> sizes = sizes_up_to(extent);
    if (choices_.power_of_two_tiles)
      std::erase_if(sizes, [extent](std::uint64_t size) {
        return size != extent && !std::has_single_bit(size);
      });
    return sizes;
  }

  // A block grows first by the heads that share its keys, then by queries, by KV heads and by
  // sequences.
  std::vector<AttentionBlocking> blocks_of_queries() const {
    const std::array ladders{
        std::pair{&AttentionBlocking::members, sizes_up_to(sizes_.group())},
        std::pair{&AttentionBlocking::queries, sizes_for(LoopName::m, sizes_.queries)},
        std::pair{&AttentionBlocking::kv_heads, sizes_for(LoopName::groups, sizes_.kv_heads)},
        std::pair{&AttentionBlocking::sequences, sizes_for(LoopName::batch, sizes_.batch)}};
    AttentionBlocking block;
    for (const auto& [side, sizes] : ladders) block.*side = *sizes.begin();
    std::vector<AttentionBlocking> blocks{block};
    for (const auto& [side, sizes] : ladders) {
      for (const std::uint64_t size : sizes) {
        if (std::exchange(block.*side, size) != size) blocks.push_back(block);
      }
    }
    std::erase_if(blocks, [this](const AttentionBlocking& each) {
      return each.members < sizes_.group() && each.kv_heads > 1;
    });
    return blocks;
  }

  // The context is split only while there are too few jobs to give each core an equal share.
  void try_splits(AttentionBlocking blocking) {
    constexpr std::uint64_t enough_rounds = 8;
    const std::uint64_t jobs = AttentionGrid(sizes_, mask_, blocking).jobs();
    if (choices_.split_k != 0) {
      blocking.parts = choices_.split_k;
      return try_keys(blocking);
    }
    for (const std::uint64_t parts : parts_to_try(jobs)) {
      if (parts > 1 && jobs * parts > enough_rounds * cores_.size()) break;
      blocking.parts = parts;
      try_keys(blocking);
    }
  }

  std::set<std::uint64_t> parts_to_try(std::uint64_t jobs) const {
    if (jobs % cores_.size() == 0 && kinds_.size() == 1) return {1};
    std::set<std::uint64_t> parts = core_counts_;
    parts.insert(std::max<std::uint64_t>(1, cores_.size() / jobs));
    return parts;
  }

  // No block of so many queries has more keys than this.
  std::uint64_t most_keys(std::uint64_t queries) const {
    if (mask_.window == 0) return sizes_.keys;
    const std::uint64_t lead = std::max<std::uint64_t>(sizes_.page_size, 1) - 1;
    return std::min(sizes_.keys, lead + queries + (mask_.window - 1) * (mask_.is_causal ? 1 : 2));
  }

  std::uint64_t fitted_to_pages(std::uint64_t keys, std::uint64_t most) const {
    const std::uint64_t page = sizes_.page_size;
    if (page == 0) return keys;
    return keys < std::min(page, most) ? std::gcd(keys, page) : round_up(keys, page);
  }

  void try_keys(AttentionBlocking blocking) {
    const std::uint64_t most = most_keys(blocking.queries);
    const std::uint64_t parts = blocking.parts;
    std::set<std::uint64_t> sizes;
    // If the diagonal cuts the steps at only a few places, the jobs repeat soon.
    const bool follows_diagonal =
        mask_.is_causal && blocking.queries < sizes_.queries && given(LoopName::n) == 0;
    for (std::uint64_t keys : sizes_for(LoopName::n, ceil_div(most, parts))) {
      if (follows_diagonal && keys > blocking.queries && keys < most)
        keys -= keys % blocking.queries;
      sizes.insert(fitted_to_pages(keys, most));
    }
    for (const std::uint64_t keys : sizes) {
      blocking.keys = keys;
      blocking.parts = std::min(parts, AttentionGrid(sizes_, mask_, blocking).most_parts());
      blocking.is_online = true;
      consider(blocking);
      blocking.is_online = false;
      if (blocking.parts == 1 && keys >= most) consider(blocking);
    }
  }

  std::optional<MemoryId> memory_for_partials(Bytes size) const {
    const MemoryMap& memories = job_.context.memories;
    for (const std::optional<MemoryId> memory : {memories.l2(), memories.dram()}) {
      if (memory && job_.context.room(*memory).size >= size) return memory;
    }
    return std::nullopt;
  }

  // Returns nothing if these cores cannot run it.
  std::optional<CoreShare> share_of(const LikeCores& cores, const Candidate& candidate,
                                    const AttentionGrid& grid) {
    const AttentionCore& core = *cores.first;
    const AttentionBlocking& blocking = candidate.blocking;
    if ((blocking.is_online && !core.can_rescale) || (blocking.parts > 1 && !core.can_merge))
      return std::nullopt;
    const Bytes buffers = AttentionBuffers(operands_, blocking, core).size();
    const auto fits = [&](Bytes size) {
      if (size > core.worker.room.size)
        least_missed_ = std::min(least_missed_.value_or(size), size);
      return size <= core.worker.room.size;
    };
    if (!fits(buffers)) return std::nullopt;

    AttentionEstimator estimator(job_.context, operands_, blocking, core, candidate.partials);
    CoreShare share{cores};
    for (const auto& [job, count] : grid.samples()) {
      const AttentionLoad load = estimator.of_job(job);
      share.mean_job.add(load, static_cast<double>(count) / static_cast<double>(grid.jobs()));
      if (load.busiest_of_core_ns() > share.longest_job.busiest_of_core_ns())
        share.longest_job = load;
    }
    QueryBlock block = grid.block(0);
    block.keys = grid.keys_of_step(grid.block(grid.blocks_of_a_head() - 1), 0);
    share.one_step = estimator.of_block(block);
    if (blocking.parts > 1) share.merge = estimator.of_merge(block);
    return fits(buffers + estimator.scratch()) ? std::optional(share) : std::nullopt;
  }

  void consider(const AttentionBlocking& blocking) {
    const AttentionGrid grid(sizes_, mask_, blocking);
    const std::optional<MemoryId> partials =
        blocking.parts > 1
            ? memory_for_partials(partials_of_a_block(sizes_, blocking) * grid.blocks())
            : MemoryId{};
    if (!partials) return;
    Candidate candidate{blocking, *partials};
    std::vector<CoreShare> shares;
    for (const LikeCores& cores : kinds_) {
      if (const auto share = share_of(cores, candidate, grid)) shares.push_back(*share);
    }
    if (shares.empty()) return;

    // Fewer cores get less in each other's way in DRAM.
    Candidate best = timed(candidate, grid, shares, cores_.size());
    for (const std::uint64_t most : core_counts_ | std::views::reverse) {
      if (most >= std::min<std::uint64_t>(cores_.size(), grid.jobs())) continue;
      Candidate fewer = timed(candidate, grid, shares, most);
      if (fewer.total_ns * (1 + attention_tie) < best.total_ns) best = std::move(fewer);
    }
    candidates_.push_back(std::move(best));
  }

  // Estimates it on about `most` of the cores, with each kind in proportion.
  Candidate timed(Candidate candidate, const AttentionGrid& grid, std::vector<CoreShare> shares,
                  std::uint64_t most) const {
    for (CoreShare& share : shares)
      share.cores.count = ceil_div(share.cores.count * most, cores_.size());
    const std::uint64_t cores = deal_rounds(grid.jobs(), shares);
    // Each core's DMA engine is on one stream at a time. The loads are those of a single stream. A
    // cache mixes the misses of few cores as it does those of many.
    const DramStreams& dram = job_.context.dram_streams;
    const double streams = job_.context.config.has_cache()
                               ? 1
                               : static_cast<double>(cores) / job_.context.share_of_machine();
    for (CoreShare& share : shares) share.slow_dram(dram.slowdown(streams) / dram.slowdown(1));

    const auto merges = static_cast<double>(ceil_div(grid.blocks(), cores));
    for (const CoreShare& share : shares) {
      if (share.rounds == 0) continue;
      candidate.kinds.push_back(share.cores);
      candidate.total_ns =
          std::max(candidate.total_ns,
                   pipelined_ns(share, grid.jobs(), cores) +
                       merges * in_series_ns(share.merge, std::min(cores, grid.blocks())));
    }
    candidate.busy_ns = in_series_ns(shares[0].mean_job, cores) * static_cast<double>(grid.jobs());
    return candidate;
  }

  [[noreturn]] void refuse() const {
    if (!least_missed_) {
      job_.op.fail(
          "with these choices it needs a vector engine that accepts mul, and for compile.split_k "
          "also reduce_sum, div and room in L2 or DRAM");
    }
    const Worker& roomiest = std::ranges::max_element(cores_, {}, [](const AttentionCore& core) {
                               return core.worker.room.size;
                             })->worker;
    throw NoRoom(
        job_.op.place(),
        fmt::format(
            "'{}' does not fit: its smallest block{} needs {} of L1, and core {} has {} free",
            job_.op.output.tensor().name,
            std::ranges::max(choices_.tile) != 0 ? " with the sizes of compile.tile" : "",
            to_text(*least_missed_), roomiest.core, to_text(roomiest.room.size)),
        roomiest.l1, std::max(*least_missed_, roomiest.room.size) - roomiest.room.size);
  }

  LoweringJob& job_;
  const AttentionOperands& operands_;
  const AttentionSizes& sizes_;
  KeyMask mask_;
  const Choices& choices_;
  std::vector<AttentionCore> cores_;
  std::vector<LikeCores> kinds_;
  std::set<std::uint64_t> core_counts_;
  std::vector<Candidate> candidates_;
  std::optional<Bytes> least_missed_;  // The smallest block that did not fit needed this much.
};

}  // namespace

AttentionPlan plan_attention(LoweringJob& job, const AttentionOperands& operands) {
  return AttentionSearch(job, operands).best_plan();
}

Bytes partials_of_a_block(const AttentionSizes& sizes, const AttentionBlocking& blocking) {
  return dense_size({blocking.sequences, blocking.kv_heads, blocking.members, blocking.queries,
                     blocking.parts, partial_width(sizes)},
                    DataType::f32);
}

bool have_like_engines(const AttentionCore& a, const AttentionCore& b) {
  return std::ranges::all_of(
      std::array{AttentionCore::scoring, AttentionCore::mixing, AttentionCore::vector},
      [&](AttentionCore::Role role) { return &a.model(role) == &b.model(role); });
}

}  // namespace millrace
