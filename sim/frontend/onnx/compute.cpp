#include "sim/frontend/onnx/compute.hpp"

#include <algorithm>
#include <utility>

#include "sim/frontend/onnx/regroup.hpp"

namespace millrace::onnx {
namespace {

// Chooses the shape in which a vector function works. The dominant input's own shape lets the
// compiler fuse the function into that input's producer.
Dims frame_for(const Builder& builder, const ValueList& inputs, const Dims& dims, const Dims& order,
               const Dims& row_axes) {
  const Dims extents = picked(dims, order);
  const std::int64_t row = count_of(picked(dims, row_axes));
  Dims plain = part(extents, 0, extents.size() - row_axes.size());
  if (!row_axes.empty() || plain.empty()) plain.push_back(row);
  if (plain.size() > max_rank) std::erase(plain, 1);

  const Value& dominant = dominant_operand(inputs);
  Dims own = dims_of(dominant.storage->view);
  if (dominant.dims != dims || own.empty() || (!row_axes.empty() && own.back() != row) ||
      !builder.is_in_place(dominant, order, own)) {
    return plain;
  }
  for (const Value& input : inputs) {
    const std::optional<Dims> shape = in_frame(picked(input.dims, order), extents, own);
    if (!shape || (!builder.is_in_place(input, order, *shape) &&
                   builder.is_in_place(input, order, picked(input.dims, order)))) {
      return plain;
    }
  }
  return own;
}

}  // namespace

Value apply(Builder& builder, std::string_view function, ValueList inputs, const ResultForm& form) {
  const DataType dtype = form.dtype.value_or(inputs.at(0).dtype);
  Dims dims = form.dims;
  for (const Value& input : inputs) dims = broadcast(dims, input.dims);
  if (count_of(dims) == 0) return constant(dims, dtype);
  if (dominant_operand(inputs).is_constant()) {
    Value result = constant(dims, dtype);
    result.distinct = distinct_of(inputs, dims);
    return result;
  }
  for (Value& input : inputs) input = with_rank(without_scales(builder, input), dims.size());
  // A constant's repeats are split off only where it is as large as the result, since another shape
  // may prevent fusion.
  for (const Value& input : inputs) {
    const auto axis = partly_repeated_axis(input, dims.size());
    if (!axis || input.dims != dims || !form.row_axes.empty() || !form.dims.empty()) continue;
    const ValueList apart = with_repeats_apart(builder, inputs, input, *axis);
    return reshape(builder, apply(builder, function, apart, form), dims);
  }
  const bool combines = find_vector_function(function)->form == VectorForm::combining;
  for (std::size_t i = combines ? 0 : 1; i < inputs.size(); ++i) {
    inputs[i] = unrepeated(inputs[i], inputs[i].order);
  }

  // A fused step must have its producer's result as its first operand.
  if (function == "add" || function == "mul") {
    std::swap(inputs[0], inputs[&dominant_operand(inputs) - inputs.data()]);
  }
  const Dims order = with_last(dominant_operand(inputs).order, form.row_axes);
  const Dims frame = frame_for(builder, inputs, dims, order, form.row_axes);
  std::vector<View> views;
  for (const Value& input : inputs) {
    const std::optional<Dims> shape =
        in_frame(picked(input.dims, order), picked(dims, order), frame);
    views.push_back(shape ? builder.place(input, order, *shape)
                          : builder.place(expand(builder, input, dims), order, frame));
  }
  Value result = builder.fresh(dims, order, dtype, frame);
  builder.emit(function, std::move(views), result.storage->view);
  return result;
}

Value expand(Builder& builder, const Value& value, const Dims& dims) {
  const Dims all = broadcast(value.dims, dims);
  Value source = with_rank(value, all.size());
  if (source.dims == all) return source;
  if (count_of(all) == 0) return constant(all, value.dtype);
  if (value.is_constant()) {
    source.numbers = strided_constant(source, all, strides_of(source.dims)).numbers;
    source.distinct = source.distinct_dims();
    source.dims = all;
    return source;
  }
  const ValueList scales = std::exchange(source.scales, {});
  Value result = apply(builder, "broadcast", {source}, {.dtype = value.stored, .dims = all});
  result.scales = scales;
  result.dtype = value.dtype;
  result.scale_id = value.scale_id;
  return result;
}

Value reduce(Builder& builder, std::string_view function, Value value, const Dims& axes) {
  Dims dims = value.dims;
  for (const std::int64_t axis : axes) dims[axis] = 1;
  if (value.is_constant()) {
    Value result = constant(dims, value.dtype);
    result.distinct = value.distinct_dims();
    for (const std::int64_t axis : axes) result.distinct[axis] = 1;
    return result;
  }
  value = without_scales(builder, value);
  const View from = builder.place(value, value.order);
  const bool is_pool = function == "reduce_mean" && value.rank() == 4 && axes.size() == 2 &&
                       has(axes, value.order[1]) && has(axes, value.order[2]);
  Value result = builder.fresh(dims, value.order, value.dtype);
  builder.emit(is_pool ? "global_avg_pool" : function, {from}, result.storage->view);
  return result;
}

Value fresh_accumulator(Builder& builder, const Value& a, const Value& b, const Dims& dims,
                        const Dims& order, const Dims& shape) {
  if (builder.precision().floats_are_integers) {
    return builder.fresh(dims, order, DataType::i32, shape);
  }
  const auto is_quantised = [](const Value& value) {
    return info(value.stored).is_integer && info(value.stored).bits <= 16;
  };
  if (!is_quantised(a) || !is_quantised(b)) return builder.fresh(dims, order, a.dtype, shape);
  Value sums = builder.fresh(dims, order, DataType::i32, shape);
  if (!info(a.dtype).is_integer) sums.dtype = a.dtype;
  return sums;
}

Value add_bias(Builder& builder, const Value& sums, Value bias) {
  if (broadcast(sums.dims, bias.dims) != sums.dims) {
    refuse("the bias {} does not fit the result {}", text_of(bias.dims), text_of(sums.dims));
  }
  // A constant bias is stored in the sums' type and at their scale.
  if (bias.is_constant()) bias = retyped(bias, sums.stored);
  Value result = apply(builder, "add", {sums, bias}, {.dtype = sums.stored});
  result.dtype = sums.dtype;
  return result;
}

Value per_channel(Builder& builder, const Value& list, const Value& value) {
  if (value.rank() < 2 || list.rank() != 1) return list;
  return reshape(builder, list, joined({list.count()}, Dims(value.rank() - 2, 1)));
}

}  // namespace millrace::onnx
