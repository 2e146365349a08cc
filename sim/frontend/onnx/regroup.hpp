#pragma once

#include <optional>

#include "sim/frontend/onnx/dims.hpp"
#include "sim/ir/view.hpp"

// This file has the arithmetic of merging and splitting dimensions.
namespace millrace::onnx {

// A scalar becomes [1].
Shape shape_of(const Dims& dims);

struct Transposition {
  Dims extents;
  Dims permutation;
};
// Drops extents of 1 and, if it `merges`, joins neighbouring axes that stay neighbours.
Transposition simplified(const Transposition& move, bool merges);

// A view of a tensor that is reshaped to `whole`.
struct Box {
  Shape whole;
  View::Axes axes;
};
// Reshapes the view to `shape`. Returns nothing if its gaps do not allow that without a copy.
std::optional<Box> regrouped(const View& view, const Dims& shape);

// Returns an operand's shape once the `result` that it broadcasts to is reshaped to `frame`.
std::optional<Dims> in_frame(const Dims& operand, const Dims& result, const Dims& frame);

}  // namespace millrace::onnx
