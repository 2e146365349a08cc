#pragma once

#include "sim/frontend/onnx/builder.hpp"

// These functions emit the reads of a quantised value's scales and zero points.
namespace millrace::onnx {

// Emits a `requantize` of `x` that reads `scales`, which all have one shape of x's rank.
Value requantise(Builder& builder, const Value& x, const ValueList& scales, DataType dtype);
// Applies the value's pending scales, if it has any, in an operation of their own.
Value without_scales(Builder& builder, Value value);
// Places one tensor of scales for a product's second operand, which has `columns` outputs. `shape`
// ends in the groups along K and along N.
View place_scales(Builder& builder, const Value& scales, const Dims& order, Dims shape,
                  std::int64_t columns);

}  // namespace millrace::onnx
