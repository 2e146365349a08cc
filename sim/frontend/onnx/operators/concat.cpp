#include <algorithm>

#include "sim/frontend/onnx/layout.hpp"
#include "sim/frontend/onnx/operators/scales.hpp"

namespace millrace::onnx {
namespace {

Value concat_constants(const ValueList& parts, const Dims& dims, std::size_t axis) {
  if (!std::ranges::all_of(parts, [](const Value& each) { return each.numbers != nullptr; })) {
    return constant(dims, parts[0].dtype);
  }
  const std::int64_t inner = count_of(part(dims, axis + 1));
  return constant(dims, parts[0].dtype, [&](std::int64_t i) {
    std::int64_t within = i % (dims[axis] * inner);
    auto piece = parts.begin();
    for (; within >= piece->dims[axis] * inner; ++piece) within -= piece->dims[axis] * inner;
    return piece->numbers->at(i / (dims[axis] * inner) * piece->dims[axis] * inner + within);
  });
}

// Joins constants and their scales. If the scales do not join, the result is stored dequantised.
Value concat_weights(Builder& builder, const ValueList& parts, const Dims& dims, std::size_t axis) {
  const Value& first = parts[0];
  Value result = typed_as(concat_constants(parts, dims, axis), dominant_operand(parts));
  const auto across = [&](Dims extents) {
    extents[axis] = 1;
    return extents;
  };
  result.distinct = distinct_of(parts, dims);
  result.distinct[axis] = dims[axis];
  const auto scales_join = [&](const Value& each) {
    return each.scales.size() == first.scales.size() &&
           (each.scales.empty() || across(each.scales[0].dims) == across(first.scales[0].dims));
  };
  if (!std::ranges::all_of(parts, scales_join)) return retyped(result, result.dtype);
  for (std::size_t i = 0; i < first.scales.size(); ++i) {
    ValueList scales;
    for (const Value& each : parts) scales.push_back(each.scales[i]);
    result.scales.push_back(concat(builder, scales, axis));
  }
  return result;
}

}  // namespace

Value concat(Builder& builder, ValueList parts, std::size_t axis) {
  const auto is_empty = [](const Value& each) { return each.count() == 0; };
  if (!std::ranges::all_of(parts, is_empty)) std::erase_if(parts, is_empty);
  const Value dominant = dominant_operand(parts);
  if (parts.size() == 1) return parts[0];
  Dims dims = dominant.dims;
  dims.at(axis) = 0;
  for (const Value& each : parts) {
    if (each.rank() != dims.size() || part(each.dims, 0, axis) != part(dims, 0, axis) ||
        part(each.dims, axis + 1) != part(dims, axis + 1)) {
      refuse("{} and {} do not join along axis {}", text_of(dominant.dims), text_of(each.dims),
             axis);
    }
    dims[axis] += each.dims[axis];
  }
  if (dominant.is_constant()) return concat_weights(builder, parts, dims, axis);

  for (Value& each : parts) each = without_scales(builder, each);
  Value model = dominant_operand(parts);
  for (const Value& each : parts) {
    if (each.scale_id != model.scale_id) model.scale_id.clear();
    if (!each.is_constant() && each.stored != model.stored) model.stored = model.dtype;
  }
  Value result = blank_like(builder, model, dims);
  std::int64_t begin = 0;
  for (const Value& each : parts) {
    paste(builder, each.is_constant() ? retyped(each, model.stored) : each,
          slice(builder, result, axis, begin, each.dims[axis]));
    begin += each.dims[axis];
  }
  return result;
}

}  // namespace millrace::onnx
