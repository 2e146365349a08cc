#pragma once

#include <optional>

#include "sim/frontend/onnx/dims.hpp"
#include "sim/ir/view.hpp"

// The arithmetic of merging and splitting dimensions.
namespace millrace::onnx {

// A scalar becomes [1].
Shape shape_of(const Dims& dims);

struct Transposition {
  Dims extents;
  Dims permutation;
};
// Without extents of 1 and, if it `merges`, with neighbours that stay neighbours made one.
Transposition simplified(const Transposition& move, bool merges);

// A view of a tensor that is reshaped to `whole`.
struct Box {
  Shape whole;
  View::Axes axes;
};
// The view's elements as `shape`. Null if its gaps do not allow that without a copy.
std::optional<Box> regrouped(const View& view, const Dims& shape);

// The shape that an operand has when the `result` that it broadcasts to is seen as `frame`.
std::optional<Dims> in_frame(const Dims& operand, const Dims& result, const Dims& frame);

}  // namespace millrace::onnx
