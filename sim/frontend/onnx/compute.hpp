#pragma once

#include "sim/frontend/onnx/layout.hpp"
#include "sim/frontend/onnx/operators/scales.hpp"

// Arithmetic on values. Where all operands are constants, so is the result, and it costs nothing.
namespace millrace::onnx {

struct ResultForm {
  std::optional<DataType> dtype;  // by default the first input's
  Dims row_axes;                  // for a function that needs whole rows
  Dims dims;                      // to broadcast to, besides the inputs'
};

// An element-wise or row-wise vector function.
Value apply(Builder& builder, std::string_view function, ValueList inputs,
            const ResultForm& form = {});
Value expand(Builder& builder, const Value& value, const Dims& dims);
// The result keeps `axes`, with an extent of 1.
Value reduce(Builder& builder, std::string_view function, Value value, const Dims& axes);

// As NumPy's.
Value matmul(Builder& builder, Value a, Value b);
// Gives a fresh result the types of a sum of products of `a` and `b`.
Value fresh_sums(Builder& builder, const Value& a, const Value& b, const Dims& dims,
                 const Dims& order, const Dims& shape = {});
Value add_bias(Builder& builder, const Value& sums, Value bias);
// A list with one element for each channel, shaped to broadcast along axis 1 of `value`.
Value per_channel(Builder& builder, const Value& list, const Value& value);

}  // namespace millrace::onnx
