#include <algorithm>

#include "sim/frontend/onnx/compute.hpp"

namespace millrace::onnx {
namespace {

// Multiplies by a `b` without batches, such as weights, so all of `a`'s rows are one operand.
Value matmul_by_matrix(Builder& builder, const Value& a, const Value& b, const Dims& dims) {
  const std::int64_t last = std::ssize(dims) - 1;
  const std::int64_t depth = a.dims.back();
  const std::int64_t width = dims.back();
  const Dims order = with_last(a.is_constant() ? sequence(0, a.rank()) : a.order, {last});
  Dims rows{a.count() / depth};
  if (const Dims apart = picked(a.dims, order);
      !builder.is_in_place(a, order, {rows[0], depth}) && builder.is_in_place(a, order, apart)) {
    rows = part(apart, 0, last);
  }
  const Dims straight = sequence(0, b.rank());
  const bool transposes = b.is_constant() || !builder.is_in_place(b, straight, {depth, width});
  const View left = builder.place(a, order, joined(rows, {depth}));
  const View right = transposes ? builder.place(transpose(b), straight, {width, depth})
                                : builder.place(b, straight, {depth, width});
  std::vector<View> inputs{left, right};
  for (const Value& scales : b.scales) {
    inputs.push_back(
        place_scales(builder, scales, straight, part(scales.dims, b.rank() - 2), width));
  }
  Value result = fresh_accumulator(builder, a, b, dims, order, joined(rows, {width}));
  builder.emit({{.kind = &ops::matmul,
                 .inputs = inputs,
                 .output = result.storage->view,
                 .attributes = MatmulForm{.transposes_b = transposes}}});
  return result;
}

Value matmul_in_batches(Builder& builder, const Value& a, const Value& b, const Dims& dims) {
  const std::int64_t last = std::ssize(dims) - 1;
  const Dims order = with_last(with_last(a.order, {last - 1}), {last});
  const Dims turned = with_last(order, {last - 1});
  // If `b` must move, it takes the order that keeps its innermost axis, so that a DMA engine can
  // move it.
  const Dims places = inverse(b.order);
  const bool transposes =
      b.is_constant() ||
      (!builder.is_in_place(b, order, picked(b.dims, order)) && places[last - 1] > places[last]);
  const View left = builder.place(a, order);
  const View right = builder.place(b, transposes ? turned : order);
  std::vector<View> inputs{left, right};
  for (const Value& scales : b.scales) {
    inputs.push_back(place_scales(builder, scales, order, picked(scales.dims, order), dims.back()));
  }
  Value result = fresh_accumulator(builder, a, b, dims, order);
  builder.emit({{.kind = &ops::matmul,
                 .inputs = inputs,
                 .output = result.storage->view,
                 .attributes = MatmulForm{.transposes_b = transposes}}});
  return result;
}

// Returns the shape of the product of two batches of matrices of the same rank.
Dims product_dims(const Dims& a, const Dims& b) {
  const std::size_t batches = a.size() - 2;
  return joined(broadcast(part(a, 0, batches), part(b, 0, batches)), {a[batches], b.back()});
}

// A product reads scales only with its second operand. Those of the first are applied to the
// result if each is a row's, and otherwise before the product, unless the operands can swap.
Value multiply_scaled(Builder& builder, Value a, const Value& b) {
  const Dims dims = product_dims(a.dims, b.dims);
  const auto is_by_rows = [&](const Value& scales) {
    return scales.dims.back() == 1 &&
           std::ranges::equal(scales.dims, a.dims, [](std::int64_t blocks, std::int64_t extent) {
             return blocks == 1 || blocks == extent;
           });
  };
  if (!std::ranges::all_of(a.scales, is_by_rows)) {
    if (a.is_constant() && b.scales.empty()) {
      return transpose(multiply_scaled(builder, transpose(b), transpose(a)));
    }
    a = without_scales(builder, a);
  }
  Value sums = count_of(part(b.dims, 0, b.rank() - 2)) == 1
                   ? matmul_by_matrix(builder, a, b, dims)
                   : matmul_in_batches(builder, a, b, dims);
  const DataType dtype = sums.dtype;
  for (const Value& scales : a.scales) {
    sums = apply(builder, "mul", {sums, scales}, {.dtype = sums.stored});
  }
  sums.dtype = dtype;
  return sums;
}

// Multiplies operands of the same rank. A constant that repeats over the batches is stored once.
Value multiply_batches(Builder& builder, const Value& a, const Value& b) {
  const Dims dims = product_dims(a.dims, b.dims);
  if (a.is_constant() && b.is_constant()) {
    Value result = constant(dims, a.dtype);
    result.distinct = distinct_of({a, b}, dims);
    result.distinct.back() = dims.back();
    result.distinct[a.rank() - 2] = a.distinct_dims()[a.rank() - 2];
    return result;
  }
  const Dims batches = sequence(0, a.rank() - 2);
  for (const Value& each : {a, b}) {
    if (const auto axis = partly_repeated_axis(each, batches.size())) {
      const ValueList apart = with_repeats_apart(builder, {a, b}, each, *axis);
      return reshape(builder, multiply_batches(builder, apart[0], apart[1]), dims);
    }
  }
  return expand(builder, multiply_scaled(builder, unrepeated(a, batches), unrepeated(b, batches)),
                dims);
}

}  // namespace

Value matmul(Builder& builder, Value a, Value b) {
  if (a.rank() == 0 || b.rank() == 0 || a.dims.back() != b.dims[b.rank() > 1 ? b.rank() - 2 : 0]) {
    refuse("{} and {} cannot be multiplied", text_of(a.dims), text_of(b.dims));
  }
  const auto batches_of = [](const Value& value) {
    return part(value.dims, 0, std::max<std::size_t>(value.rank(), 2) - 2);
  };
  const Dims batches = broadcast(batches_of(a), batches_of(b));
  Dims final_dims = batches;
  if (a.rank() > 1) final_dims.push_back(a.dims[a.rank() - 2]);
  if (b.rank() > 1) final_dims.push_back(b.dims.back());
  if (a.count() == 0 || b.count() == 0) return constant(final_dims, a.dtype);
  if (b.rank() == 1) b = transpose(with_rank(b, 2));
  const std::size_t rank = batches.size() + 2;
  return reshape(builder, multiply_batches(builder, with_rank(a, rank), with_rank(b, rank)),
                 final_dims);
}

}  // namespace millrace::onnx
