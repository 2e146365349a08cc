#pragma once

#include "sim/compile/loop_nest.hpp"
#include "sim/compile/worker.hpp"

namespace millrace {

// Where a tile's buffers lie within one set.
struct BufferLayout {
  std::vector<Bytes> offsets;  // for each operand
  std::optional<Bytes> sums;   // where a split reduction needs wider sums than its output holds
  Bytes size;
};

// Rough times for tilings of one operation on one kind of core. They only rank the choices:
// no result comes from them.
class TileEstimator {
 public:
  TileEstimator(const CompileContext& context, const LoopNest& nest, const Worker& worker);

  // The calls below are about tiles of this size.
  void consider(const Shape& tile_size);
  const BufferLayout& layout() const { return layout_; }
  // For the whole operation, on so many such cores.
  double total_ns(const Shape& order, std::size_t cores, std::uint64_t buffer_sets) const;

 private:
  // Of one tile of an operand, between its memory and L1.
  struct Move {
    double dma_ns = 0;
    double memory_ns = 0;
    double latency_ns = 0;
  };

  Move estimate_move(const View& view) const;
  double engine_ns(const EngineModel& model, const EngineCost& cost) const;
  double moves_of(std::size_t operand, const Shape& order) const;

  const CompileContext& context_;
  const LoopNest& nest_;
  const Worker& worker_;
  Operation tile_;
  Shape trips_;
  BufferLayout layout_;
  std::vector<Move> moves_;
  double compute_ns_ = 0;
  double fused_ns_ = 0;
};

}  // namespace millrace
