#pragma once

#include "sim/frontend/onnx/layout.hpp"
#include "sim/frontend/onnx/operators/scales.hpp"

// This file does arithmetic on values. Where all operands are constants, so is the result, and it
// costs nothing.
namespace millrace::onnx {

struct ResultForm {
  std::optional<DataType> dtype;  // The default is the first input's type.
  Dims row_axes;                  // A row-wise function works along these axes.
  Dims dims;  // The result broadcasts to this shape, besides the inputs' shapes.
};

// Applies an element-wise or row-wise vector function.
Value apply(Builder& builder, std::string_view function, ValueList inputs,
            const ResultForm& form = {});
Value expand(Builder& builder, const Value& value, const Dims& dims);
// The result keeps `axes`, with an extent of 1.
Value reduce(Builder& builder, std::string_view function, Value value, const Dims& axes);

// Multiplies by the rules of numpy.matmul.
Value matmul(Builder& builder, Value a, Value b);
// Declares a result with the accumulator's type for products of `a` and `b`.
Value fresh_accumulator(Builder& builder, const Value& a, const Value& b, const Dims& dims,
                        const Dims& order, const Dims& shape = {});
Value add_bias(Builder& builder, const Value& sums, Value bias);
// Reshapes a list with one element for each channel, to broadcast along axis 1 of `value`.
Value per_channel(Builder& builder, const Value& list, const Value& value);

}  // namespace millrace::onnx
