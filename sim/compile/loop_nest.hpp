#pragma once

#include "models/core/engine_model.hpp"
#include "sim/ir/operation.hpp"
#include "sim/machine/compile_params.hpp"

namespace millrace {

// A range of each loop of a nest.
struct Tile {
  Shape begin;
  Shape size;
};

// How many tiles of this size each of `extents` has.
Shape trips_of(const Shape& extents, const Shape& tile_size);

// A compute operation seen as loops, so that one tiler serves them all. A tile of it is the same
// operation on parts of its operands.
class LoopNest {
 public:
  struct Loop {
    std::uint64_t extent;
    LoopName name = LoopName::k;
    std::uint64_t EngineModel::Granules::* granule =
        nullptr;                  // the array's side that it runs along
    std::uint64_t alignment = 1;  // tiles must be multiples of this
  };

  explicit LoopNest(Operation op);

  const Operation& op() const { return op_; }
  const std::vector<Loop>& loops() const { return loops_; }
  // The last loop may be a reduction; all others run over the output.
  bool has_reduction() const { return loops_.size() > output_loops(); }
  std::size_t output_loops() const { return orders_[0].size(); }
  // Orders of the output's loops that are worth trying, outermost first.
  const std::vector<Shape>& orders() const { return orders_; }
  Shape extents() const;
  Shape trips(const Shape& tile_size) const { return trips_of(extents(), tile_size); }
  Tile whole() const { return {Shape(loops_.size()), extents()}; }
  // The tiles of `box` are counted in `order`, with the reduction innermost.
  Tile tile_at(const Tile& box, const Shape& tile_size, const Shape& order,
               std::uint64_t index) const;
  // "m=256 n=128 k=512"
  std::string describe(const Shape& tile_size) const;

  // Operands are numbered as Operation::for_each_read visits them, with the output last.
  std::size_t operand_count() const { return operands_.size(); }
  const View& operand(std::size_t index) const { return operands_[index].view; }
  bool depends_on(std::size_t operand, std::size_t loop) const;
  // False if tiles of this size would need an operand in several pieces.
  bool allows(const Shape& tile_size) const;

  // Makes `part`, a copy of op(), into that tile. Padding is left out of its input.
  void cut(const Tile& tile, Operation& part) const;
  // As that, for a tile that no edge clips.
  void cut_largest(const Shape& tile_size, Operation& part) const;

 private:
  struct Term {
    std::size_t loop;
    std::uint64_t step;
  };
  // Loop positions i need `reach` elements from sum(step * i) - pad on.
  struct AxisMap {
    boost::container::static_vector<Term, 2> terms;
    std::uint64_t reach = 1;
    std::uint64_t pad = 0;
    // Unless this is 0, the axis has one element for each group of these positions.
    std::uint64_t grouped = 0;
  };
  using AxisMaps = boost::container::static_vector<AxisMap, max_rank>;
  struct Operand {
    View view;
    Shape shape;
    AxisMaps axes;
  };

  void describe_conv(std::vector<AxisMaps>& inputs, AxisMaps& output);
  void describe_matmul(std::vector<AxisMaps>& inputs, AxisMaps& output);
  void describe_scales(std::vector<AxisMaps>& inputs, const AxisMaps& weights,
                       const Shape& extents) const;
  void describe_vector(std::vector<AxisMaps>& inputs, AxisMaps& output);
  AxisMaps loop_over(const Shape& shape, const std::vector<LoopName>& last_names);
  AxisMaps reduced_input(const Shape& input, const AxisMaps& output);
  AxisMap window_map(std::size_t side) const;
  void skip_unread_pixels();
  void add_operand(const View& view, const AxisMaps& axes);
  void cut_operands(const Tile& tile, bool pads, Operation& part) const;

  Operation op_;
  std::vector<Loop> loops_;
  std::vector<Shape> orders_;
  std::vector<Operand> operands_;
};

}  // namespace millrace
