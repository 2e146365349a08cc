#pragma once

#include "sim/ir/action.hpp"
#include "sim/machine/compile_params.hpp"

namespace millrace {

// A computation seen as nested loops, so that one tiler serves every kind. The last loop may be a
// reduction, and all others run over the output.
struct LoopSpace {
  struct Loop {
    std::uint64_t extent;
    LoopName name = LoopName::k;
    // The side of an engine's array along which the loop runs, if it does.
    std::uint64_t EngineModel::Granules::* granule = nullptr;
    std::uint64_t alignment = 1;  // Tiles must be multiples of this.
  };
  struct Term {
    std::size_t loop;
    std::uint64_t step;
  };
  // The loops' positions i need `reach` elements of an axis, from sum(step * i) - pad on.
  struct AxisMap {
    boost::container::static_vector<Term, 2> terms;
    std::uint64_t reach = 1;
    std::uint64_t pad = 0;
    // Unless this is 0, the axis has one element for each group among so many positions.
    std::uint64_t grouped = 0;
  };
  using AxisMaps = boost::container::static_vector<AxisMap, max_rank>;

  std::vector<Loop> loops;
  // These orders of the output's loops, outermost first, are worth trying.
  std::vector<Shape> orders;
  // What is read beyond these inputs is broadcast to the output.
  std::vector<AxisMaps> inputs;
  AxisMaps output;

  // Adds a loop for each dimension, and their order. Those before `last_names` are batches.
  AxisMaps loop_over(const Shape& shape, const std::vector<LoopName>& last_names);
};

// The first axes of an NHWC image, which are also the first loops of an action with a window.
enum ImageAxis : std::size_t { batch_axis, height_axis, width_axis };

// The maps of `to`'s last dimensions, but for those along which `shape` is broadcast.
LoopSpace::AxisMaps broadcast_maps(const Shape& shape, const LoopSpace::AxisMaps& to);

}  // namespace millrace
