#pragma once

#include "sim/compile/tiling/move_estimate.hpp"
#include "sim/compile/tiling/partition.hpp"

namespace millrace {

// Whether a product's weights can arrive while the operation that makes its input still runs.
inline bool has_early_weights(const Action& op, const Config& config) {
  return config.compile.weights_run_ahead && op.is_product() && op.inputs[1].holds_weights() &&
         op.inputs[0].layout()->is_transient;
}

// One operation to cut into tiles.
struct TilingJob {
  CompileContext& context;
  const Partition& partition;
  const Choices& choices;

  const LoopNest& nest() const { return partition.nest; }
  // Whether the operand lies in DRAM, behind a cache.
  bool is_cached(std::size_t operand) const {
    return context.topology.cache() && nest().operand(operand).memory() == context.memories.dram();
  }
};

// Where a tile's buffers lie. L1's room holds the first set, the single buffers, then the other
// sets, so that the next operation can begin in a set that this one has left.
struct BufferLayout {
  struct Place {
    Bytes offset;  // It counts within each set, or among the single buffers.
    bool is_single = false;
  };

  std::vector<Place> operands;
  std::optional<Place> sums;  // A cut reduction may need wider sums than its output holds.
  bool keeps_sums = false;    // The engine holds those sums instead.
  Bytes set, singles;
};

// The mean of the pieces of a loop over the largest, counted in whole granules.
double evenness(std::uint64_t extent, std::uint64_t size, std::uint64_t granule);

// How often one core would load an operand for all tiles. The operand stays in L1 for as long as
// only loops that it does not depend on advance.
double loads_of(const LoopNest& nest, std::size_t operand, const Shape& trips, const Shape& order);

// Estimates the time of plans for one operation on one kind of core, from how long they keep each
// part of the machine busy. It only ranks them: no result comes from it.
class TileEstimator {
 public:
  TileEstimator(const TilingJob& job, const Worker& worker);

  // The calls below are about plans whose tiles have this size.
  void consider(const Shape& tile_size);
  // Whether the plan has fewer cores than tiles.
  bool has_rounds(const PlanOutline& plan) const { return rounds_of(plan).count > 1; }
  // Whether partial sums wait in L1 between the steps of a reduction.
  bool spills_sums() const { return depth_ > 1 && !keeps_sums_; }
  Bytes room_needed(const PlanOutline& plan) const;
  // The room in L2 for the least block, which is one tile with all of its reduction.
  Bytes staging_needed(const Staged& staged) const;
  BufferLayout layout(const PlanOutline& plan) const;
  Estimate estimate(const PlanOutline& plan) const;

 private:
  // The move of one tile of an operand, between its memory and L1.
  struct Move {
    Footfall footfall{0_B};
    Bytes room;
    DmaTime direct, staged;
    double shards = 1;  // It has pieces of so many.
    double mean = 1;    // The mean tile has this share of the largest one's bytes.
  };

  // How a team's tiles fall to its cores.
  struct Rounds {
    double cores, count;
  };

  // The tiles that are shared out at a time: those of a block, or all.
  struct Deal {
    Shape trips;
    double run;    // The busiest core gets this many.
    bool is_even;  // So do all the others.
  };

  // Which tiles of an operand the cores need at one time.
  struct Spread {
    double tiles;         // So many are different.
    double side_by_side;  // So many of those lie in the same rows.
  };

  struct Traffic;

  Move estimate_move(const View& view, std::size_t operand, const Shape& tile_size) const;
  Time l1_latency() const;
  double engine_ns(const EngineModel& model, const EngineCost& cost) const;
  void estimate_compute(const Shape& tile_size);
  Rounds rounds_of(const PlanOutline& plan) const;
  bool has_blocks(const PlanOutline& plan) const;
  Deal deal_of_all(const PlanOutline& plan) const;
  Deal deal_of(const PlanOutline& plan) const;
  double period_of(const PlanOutline& plan) const;
  double moves_in_run(std::size_t operand, const Shape& order, const Deal& deal) const;
  double moves_a_core(std::size_t operand, const PlanOutline& plan) const;
  double moves_in_blocks(std::size_t operand, const PlanOutline& plan) const;
  bool is_single(std::size_t operand, const PlanOutline& plan) const;
  Spread spread_of(std::size_t operand, const PlanOutline& plan) const;
  Spread spread_of_wave(std::size_t operand, const PlanOutline& plan) const;
  double share_sent(std::size_t operand, const PlanOutline& plan, Spread spread) const;
  double least_passes() const;
  double mean_work(const PlanOutline& plan) const;
  double bytes_of_first_tiles(std::size_t operand, const PlanOutline& plan, Spread spread) const;
  void add_traffic(std::size_t operand, const PlanOutline& plan, Traffic& traffic) const;
  void add_prefetch(std::size_t operand, const PlanOutline& plan, Spread spread,
                    Traffic& traffic) const;

  TilingJob job_;
  const Worker& worker_;
  double teams_;
  Bytes staging_room_;

  Action tile_;
  Shape trips_;
  double tiles_ = 1;  // A team has this many.
  double depth_ = 1;  // A tile's reduction has this many steps.
  std::vector<Move> moves_;
  bool keeps_sums_ = false;
  Bytes sums_, scratch_;
  // These three cover all the steps of a tile.
  double compute_ns_ = 0;
  double fused_ns_ = 0;
  double engine_bytes_ = 0;
};

}  // namespace millrace
