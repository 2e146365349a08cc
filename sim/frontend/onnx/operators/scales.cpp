#include "sim/frontend/onnx/operators/scales.hpp"

#include <utility>

#include "sim/frontend/onnx/compute.hpp"

namespace millrace::onnx {
namespace {

// Each block of `axis` becomes a row, along which its scale broadcasts.
Value requantise_blocks(Builder& builder, const Value& x, ValueList scales, DataType dtype,
                        std::size_t axis) {
  const std::int64_t blocks = scales[0].dims[axis];
  for (Value& each : scales) each = split_axis(builder, each, axis, 1);
  const Value rows = split_axis(builder, x, axis, x.dims[axis] / blocks);
  return reshape(builder, requantise(builder, rows, scales, dtype), x.dims);
}

// The last block is not as long as the others, so it is done apart.
Value requantise_ragged(Builder& builder, const Value& x, const ValueList& scales, DataType dtype,
                        std::size_t axis) {
  const auto some = [&](std::int64_t first, std::int64_t blocks, std::int64_t begin,
                        std::int64_t end) {
    ValueList own;
    for (const Value& each : scales) own.push_back(slice(builder, each, axis, first, blocks));
    return requantise(builder, slice(builder, x, axis, begin, end - begin), own, dtype);
  };
  const std::int64_t last = scales[0].dims[axis] - 1;
  const std::int64_t seam = x.dims[axis] / (last + 1) * last;
  return concat(builder, {some(0, last, 0, seam), some(last, 1, seam, x.dims[axis])}, axis);
}

}  // namespace

Value requantise(Builder& builder, const Value& x, const ValueList& scales, DataType dtype) {
  if (x.count() == 0) return constant(x.dims, dtype);
  for (std::size_t axis = 0; !scales.empty() && axis < x.rank(); ++axis) {
    const std::int64_t blocks = scales[0].dims[axis];
    if (blocks == 1 || blocks == x.dims[axis]) continue;
    return x.dims[axis] % blocks == 0 ? requantise_blocks(builder, x, scales, dtype, axis)
                                      : requantise_ragged(builder, x, scales, dtype, axis);
  }
  ValueList operands{x};
  operands.insert(operands.end(), scales.begin(), scales.end());
  return apply(builder, "requantize", operands, {.dtype = dtype});
}

Value without_scales(Builder& builder, Value value) {
  if (value.scales.empty()) return value;
  const ValueList scales = std::exchange(value.scales, {});
  return requantise(builder, builder.stored(value, value.order), scales, value.dtype);
}

View place_scales(Builder& builder, const Value& scales, const Dims& order, Dims shape,
                  std::int64_t columns) {
  const auto bits = static_cast<std::int64_t>(info(builder.precision().held(scales.stored)).bits);
  if (bits >= 8 || shape.back() == columns) return builder.place(scales, order, shape);
  // A tile cannot start within a byte, so groups that share one are loaded together.
  std::int64_t& packed = shape.back() == 1 ? shape[shape.size() - 2] : shape.back();
  packed = divide_up(packed * bits, 8);
  return builder.place(constant(shape, DataType::u8), sequence(0, shape.size()));
}

}  // namespace millrace::onnx
