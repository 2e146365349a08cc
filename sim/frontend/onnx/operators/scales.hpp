#pragma once

#include "sim/frontend/onnx/builder.hpp"

// How the scales and zero points of a quantised value come to be read.
namespace millrace::onnx {

// A `requantize` of `x` that reads `scales`, which have its rank and one shape.
Value requantise(Builder& builder, const Value& x, const ValueList& scales, DataType dtype);
// The value without scales: if it has any, an operation of its own applies them.
Value without_scales(Builder& builder, Value value);
// One of the scales of a product's second operand, which has `columns` outputs. `shape` ends in
// the groups along K and along N.
View place_scales(Builder& builder, const Value& scales, const Dims& order, Dims shape,
                  std::int64_t columns);

}  // namespace millrace::onnx
