#pragma once

#include <bitset>

#include "sim/compile/tiling/loop_nest.hpp"
#include "sim/compile/tiling/worker.hpp"

namespace millrace {

inline double real(std::uint64_t count) {
  return static_cast<double>(count);
}

// Which of a product's two operands are prefetched into a shared memory, and loaded from there.
struct Staged {
  std::bitset<2> operands;
  MemoryId memory = 0;

  bool has(std::size_t operand) const { return operand < operands.size() && operands[operand]; }
};

// One operation to cut into tiles.
struct TilingJob {
  CompileContext& context;
  const LoopNest& nest;
  const Choices& choices;
  Staged staged;

  // A block takes up to half of the room, so that the next can arrive meanwhile.
  Bytes block_budget() const {
    return Bytes{staged.operands.any() ? context.room(staged.memory).size.count() / 2 : 0};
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

// Gives rough times for tilings of one operation on one kind of core. They only rank the choices:
// no result comes from them.
class TileEstimator {
 public:
  // Among tilings that are about as fast, prefer the one that leaves the machine most slack.
  static constexpr double slack_weight = 0.05;

  TileEstimator(const TilingJob& job, const Worker& worker);

  // The calls below are about tiles of this size, on so many such cores.
  void consider(const Shape& tile_size, std::size_t cores);
  Bytes room_needed(const TileShape& shape) const;
  // The room in L2 for the least block, which is one tile with all of its reduction.
  Bytes staging_needed() const;
  BufferLayout layout(const TileShape& shape) const;
  // These times are for the whole operation.
  double total_ns(const TileShape& shape) const;
  double memory_ns(const Shape& order) const;
  double memory_ns(const Shape& order, std::size_t operand) const;
  double moves_of(std::size_t operand, const Shape& order) const;
  Bytes bytes_of(std::size_t operand) const { return moves_[operand].room; }

 private:
  // The move of one tile of an operand, between its memory and L1.
  struct Move {
    Bytes room;
    double packets = 0;
    double dma_ns = 0;
    double memory_ns = 0;
    double latency_ns = 0;
    bool is_dram = false;
  };

  Move estimate_move(const View& view, const MemoryInfo& memory) const;
  double engine_ns(const EngineModel& model, const EngineCost& cost) const;
  void estimate_compute(const Shape& tile_size);

  double moves_a_core(std::size_t operand, const Shape& order) const;
  bool is_single(std::size_t operand, const TileShape& shape) const;

  TilingJob job_;
  const Worker& worker_;
  double staging_ns_ = 0;  // DRAM takes at least this long for the staged operands.
  Action tile_;
  Shape trips_;
  double depth_ = 1;  // A tile's reduction has this many steps.
  double cores_used_ = 1;
  double rounds_ = 1;  // The busiest core has this many tiles.
  std::vector<Move> moves_;
  bool keeps_sums_ = false;
  Bytes sums_, scratch_;
  double compute_ns_ = 0;  // This covers all the steps of a tile.
  double fused_ns_ = 0;
};

}  // namespace millrace
