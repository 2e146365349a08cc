#include "sim/compile/chips/collective_plan.hpp"

#include <algorithm>
#include <limits>

#include "sim/machine/memory_map.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_chunks = 64;
// A smaller chunk would spend more on its tiles' start than on its sums.
constexpr Bytes smallest_chunk = 64_KiB;

class CollectiveEstimate {
 public:
  CollectiveEstimate(const Config& config, std::size_t group)
      : links_(*config.links),
        routes_(links_.wires, config.chips),
        chips_(config.chips),
        group_(group) {
    const MemoryMap memories(config);
    const MemoryInfo& memory = memories[memories.dram().value_or(0)];
    access_ns_ =
        to_ns(memory.idle_latency + to_time(config.fabric.latency, config.fabric.clock) * 2);
    memory_gb_s_ = memory.peak_gb_s;
    const DmaParams& dma = config.cores[0].dma;
    tile_startup_ns_ = to_ns(to_time(dma.startup, dma.clock));
  }

  double ns_of(const CollectivePlan& plan, Bytes block) const {
    const Bytes chunk{ceil_div(block.count(), plan.chunks)};
    double messages = 0;
    double sums = 0;
    for (const Round& round : plan.rounds) {
      messages += exchange_ns(round, chunk, plan.goes_both_ways);
      if (round.sums) sums += sum_ns(round, chunk);
    }
    return static_cast<double>(plan.chunks) * std::max(messages, sums) + std::min(messages, sums);
  }

 private:
  // The busiest link decides, or its first channel, which has a part of every message. That starts
  // up for each receiver while earlier data still flows. The last slice is read once it is there.
  double exchange_ns(const Round& round, Bytes chunk, bool goes_both_ways) const {
    struct Load {
      Bytes bytes, of_first_channel;
      std::size_t starts = 0, last_distance = 0;
    };
    std::vector<Load> loads(routes_.links());
    std::size_t hops = 0;
    const Bytes each = goes_both_ways ? Bytes{chunk.count() / 2} : chunk;
    const Bytes part{each.count() / std::max<std::size_t>(1, links_.channels_for(each))};
    const auto add = [&](Shift shift) {
      // The last chip of a smaller group has its receivers behind it.
      const std::size_t distance = chips_ - group_ + shift.by;
      Load& load = loads[routes_.link_of(distance)];
      load.bytes += links_.wires.on_wire(each) * routes_.hops(distance);
      load.of_first_channel += part;
      if (std::exchange(load.last_distance, distance) != distance) ++load.starts;
      hops = std::max(hops, routes_.hops(distance));
    };
    for (const Shift shift : round.shifts) add(shift);
    for (const Shift shift : round.shifts) {
      if (goes_both_ways) add(shift.mirrored(group_));
    }
    const double startup = to_ns(to_time(links_.dma.startup, links_.dma.clock));
    double longest = 0;
    for (const Load& load : loads) {
      const double flow = std::max(load.bytes.real() * 1e9 / routes_.link_rate().real(),
                                   load.of_first_channel.real() / links_.engine_gb_s);
      longest = std::max(longest, static_cast<double>(load.starts) * startup + flow);
    }
    const double last_slice = std::min(part, links_.wires.slice).real() / links_.engine_gb_s;
    return longest + last_slice + to_ns(links_.wires.latency * hops) + 2 * access_ns_;
  }

  // A sum loads each input and stores its result. Reads and writes in turn get half of the peak.
  double sum_ns(const Round& round, Bytes chunk) const {
    const std::vector<Shift>& shifts = round.shifts;
    const bool is_one_sum =
        shifts.front().block_at_receiver(group_) == shifts.back().block_at_receiver(group_);
    const auto accesses = static_cast<double>(is_one_sum ? shifts.size() + 2 : 3 * shifts.size());
    return accesses * (tile_startup_ns_ + 2 * chunk.real() / memory_gb_s_) + 2 * access_ns_;
  }

  const ChipLinks& links_;
  LinkRoutes routes_;
  std::size_t chips_, group_;
  double access_ns_, memory_gb_s_, tile_startup_ns_;
};

}  // namespace

CollectivePlan plan_collective(const Config& config, const OpKind& collective, std::size_t group,
                               Bytes block) {
  using enum CollectiveAlgorithm;
  const ChipLinks& links = *config.links;
  const CollectiveEstimate estimate(config, group);
  const bool has_two_ways =
      links.wires.topology == LinkTopology::ring && group > 2 && block >= links.wires.payload * 2;
  CollectivePlan best;
  double best_ns = std::numeric_limits<double>::infinity();
  const auto consider = [&](CollectivePlan plan) {
    for (;
         plan.chunks == 1 || (plan.chunks <= most_chunks && smallest_chunk * plan.chunks <= block);
         plan.chunks *= 2) {
      const double ns = estimate.ns_of(plan, block);
      if (ns >= best_ns) continue;
      best = plan;
      best_ns = ns;
    }
  };
  for (const CollectiveAlgorithm algorithm : {direct, tree, ring}) {
    if (links.algorithm != automatic && links.algorithm != algorithm) continue;
    consider({rounds_of(collective, algorithm, group)});
    if (has_two_ways) consider({rounds_of(collective, algorithm, group), 1, true});
  }
  return best;
}

}  // namespace millrace
