#pragma once

#include <bitset>

#include "sim/ir/loop_space.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// A range of each loop of a nest.
struct Tile {
  Shape begin;
  Shape size;
};

// How many tiles of this size each of `extents` has.
Shape trips_of(const Shape& extents, const Shape& tile_size);

// Cuts a computation along the loops that its kind declares. A tile of it is the same action on
// parts of its operands.
class LoopNest {
 public:
  using Loop = LoopSpace::Loop;

  explicit LoopNest(Operation op);

  const Operation& op() const { return op_; }
  const std::vector<Loop>& loops() const { return space_.loops; }
  // The last loop may be a reduction; all others run over the output.
  bool has_reduction() const { return loops().size() > output_loops(); }
  std::size_t output_loops() const { return orders()[0].size(); }

  const std::vector<Shape>& orders() const { return space_.orders; }
  Shape extents() const;
  Shape trips(const Shape& tile_size) const { return trips_of(extents(), tile_size); }
  Tile whole() const { return {Shape(loops().size()), extents()}; }
  // The tiles of `box` are counted in `order`, with the reduction innermost.
  Tile tile_at(const Tile& box, const Shape& tile_size, const Shape& order,
               std::uint64_t index) const;
  // Does the same for so many tiles along each loop, which are multiples of `unit` and as equal as
  // can be.
  Tile tile_at(const Tile& box, const Shape& trips, const Shape& unit, const Shape& order,
               std::uint64_t index) const;
  // The box of the loops that makes just this box of the output, if there is one.
  std::optional<Tile> box_of_output(const Tile& part) const;
  // "m=256 n=128 k=512"
  std::string describe(const Shape& tile_size) const;

  // Operands are numbered as Action::for_each_read visits them, with the output last.
  std::size_t operand_count() const { return operands_.size(); }
  const View& operand(std::size_t index) const { return operands_[index].view; }
  bool depends_on(std::size_t operand, std::size_t loop) const {
    return operands_[operand].loops[loop];
  }
  // Whether the loop steps through single elements of the operand's last dimension.
  bool runs_along_rows(std::size_t operand, std::size_t loop) const;
  // Returns false if tiles of this size would need an operand in several pieces.
  bool allows(const Shape& tile_size) const;

  // Makes `part`, a copy of op(), into that tile. Padding is left out of its input.
  void cut(const Tile& tile, Action& part) const;
  // Does the same for a tile that no edge clips.
  void cut_largest(const Shape& tile_size, Action& part) const;

 private:
  struct Operand {
    View view;
    Shape shape;
    LoopSpace::AxisMaps axes;
    std::bitset<max_rank> loops;  // It depends on these.
  };

  void add_operand(const View& view, const LoopSpace::AxisMaps& axes);
  void cut_operands(const Tile& tile, bool pads, Action& part) const;

  Operation op_;
  LoopSpace space_;
  std::optional<std::size_t> group_loop_;  // A convolution has one.
  std::vector<Operand> operands_;
};

}  // namespace millrace
