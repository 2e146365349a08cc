#pragma once

#include "sim/compile/strips/layer_group.hpp"

namespace millrace {

// What each layer must make along an axis so that all can begin. They all do in the first strip, so
// that their rows of the result keep their order.
std::vector<std::uint64_t> least_to_begin(const LayerGroup& group, std::size_t axis);

// How a group's layers advance along one axis. In each step, a layer makes all that its sources
// allow, up to its share of a strip. So it lags behind them by its halo, and makes nothing twice.
class AxisWalk {
 public:
  // `size` is that of a strip in the group's largest result.
  AxisWalk(const LayerGroup& group, std::size_t axis, std::uint64_t size);

  std::size_t steps() const { return spans_.size() / layers_; }
  // What the layer makes in a step. It is not empty in the first.
  Interval made(std::size_t step, std::size_t layer) const;
  // What it made before that step and its readers have yet to read. After the last, nothing is.
  Interval halo(std::size_t step, std::size_t layer) const;
  // Both of those, for all writers of a tensor.
  Interval held(std::size_t step, const LayerGroup::Inner& tensor) const;

  // These are the most in any step.
  std::uint64_t widest_halo(std::size_t layer) const { return widest_halos_[layer]; }
  std::uint64_t most_held(std::size_t inner) const { return most_held_[inner]; }

 private:
  struct Span {
    std::uint64_t kept_from, begin, end;
  };

  const Span& at(std::size_t step, std::size_t layer) const {
    return spans_[step * layers_ + layer];
  }

  std::size_t layers_;
  std::vector<Span> spans_;
  std::vector<std::uint64_t> widest_halos_, most_held_;
};

// A way to run a group: its strips, and the buffers that stand for its inner tensors. Strips go
// along the columns first, then the rows, then the images.
struct StripPlan {
  // Inner tensors that are not needed at the same time share a slot.
  struct Slot {
    DataType dtype;
    Bytes size;
    std::vector<std::size_t> tensors;
  };

  std::array<std::shared_ptr<const AxisWalk>, strip_axes> walks;
  // So many strips go through the layers side by side, each in its own slots, so that the moves of
  // one overlap the arithmetic of another.
  std::uint64_t ways = 1;
  // Each strip of whole images has tensors of its own, which can be sharded as any temporary is.
  bool is_sharded = false;

  double strips() const;
  Shape buffer_shape(const LayerGroup& group, std::size_t inner) const;
  std::vector<Slot> slots(const LayerGroup& group) const;
  // The tensor that keeps a writer's halo along the rows or the columns until the next strip that
  // way. It has no elements if there is none to keep.
  Shape halo_shape(const LayerGroup& group, std::size_t inner, std::size_t writer,
                   std::size_t axis) const;
  // A halo of rows has the full width, which is too much for the chip if a strip has not.
  bool spills_halos(std::size_t axis) const { return axis == 1 && walks[2]->steps() > 1; }
  // What the slots and the halos take on chip, each rounded up to `alignment`.
  Bytes room(const LayerGroup& group, Bytes alignment) const;
};

}  // namespace millrace
