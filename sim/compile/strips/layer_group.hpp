#pragma once

#include <span>

#include "sim/compile/passes/uses.hpp"

namespace millrace {

// Strips are cut along the images, rows and columns of NHWC tensors, and have all channels.
inline constexpr std::size_t strip_axes = 3;
using StripSize = std::array<std::uint64_t, strip_axes>;

// The positions along one axis from `begin` up to but not including `end`.
struct Interval {
  std::uint64_t begin = 0, end = 0;

  std::uint64_t size() const { return end - begin; }
};
using Box = std::array<Interval, strip_axes>;

// How the positions of a result depend on those of an operand, along one axis.
struct Reach {
  std::uint64_t stride = 1, span = 1, pad = 0;
  std::uint64_t inputs = 1;  // This is the operand's extent.

  // The positions of the operand that these of the result need, without padding.
  Interval needed_for(Interval outputs) const;
  // How many of the result's positions need only the operand's first `ready`, short of its last.
  std::uint64_t outputs_from(std::uint64_t ready) const;
};

// Whether an operation can be cut into pieces that each make a box of its result.
bool may_run_in_strips(const Operation& op);
// The operation on one box of its result.
Operation piece_of(const Operation& op, const Box& box);

// Consecutive operations that can run strip by strip, and what each reads of the others.
class LayerGroup {
 public:
  struct Source {
    std::size_t layer;
    std::array<Reach, strip_axes> reach;
  };
  struct Layer {
    const Operation* op;
    StripSize extents;
    std::vector<Source> sources;
  };
  // A tensor that only these layers use, so that only a strip of it need exist at a time.
  struct Inner {
    const Tensor* tensor;
    std::vector<std::size_t> writers;  // Each writes some of its channels.
    std::size_t last_reader;
  };

  // The group is empty, and will begin with the program's operation at `begin`.
  LayerGroup(const std::vector<Operation>& ops, const UsesByTensor& uses, std::size_t begin)
      : ops_(ops), uses_(uses), begin_(begin) {}

  // Adds the next operation, which must be one that may run in strips. Returns false if the order
  // that the program asks for would then be lost.
  bool grow();

  std::size_t begin() const { return begin_; }
  std::size_t end() const { return begin_ + layers_.size(); }
  const std::vector<Layer>& layers() const { return layers_; }
  // They are in the order of their first writers.
  const std::vector<Inner>& inner() const { return inner_; }
  // The place of a tensor among the inner ones.
  std::optional<std::size_t> find_inner(const Tensor& tensor) const;
  // The largest extent of any layer's result.
  std::uint64_t extent(std::size_t axis) const;

 private:
  void note_if_inner(const Tensor& tensor);

  const std::vector<Operation>& ops_;
  const UsesByTensor& uses_;
  std::size_t begin_;
  std::vector<Layer> layers_;
  std::vector<Inner> inner_;
};

}  // namespace millrace
