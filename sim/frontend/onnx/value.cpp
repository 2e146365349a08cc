#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

Value constant(const Constant& contents) {
  count_of(contents.dims);
  return {.dims = contents.dims,
          .order = sequence(0, contents.dims.size()),
          .dtype = contents.dtype,
          .stored = contents.dtype,
          .storage = std::make_shared<Storage>(),
          .numbers = contents.numbers};
}

Value constant(const Dims& dims, DataType dtype,
               const std::function<double(std::int64_t)>& number_at) {
  const std::int64_t count = count_of(dims);
  if (count != 0 && (!number_at || count > most_numbers)) return constant({dims, dtype, nullptr});
  auto numbers = std::make_shared<Numbers>();
  for (std::int64_t i = 0; i < count; ++i) numbers->push_back(number_at(i));
  return constant({dims, dtype, std::move(numbers)});
}

Value integers(const Dims& list) {
  return constant({std::ssize(list)}, DataType::i64,
                  [&](std::int64_t i) { return static_cast<double>(list[i]); });
}

Value retyped(Value value, DataType dtype) {
  value.dtype = value.stored = dtype;
  value.scales.clear();
  return value;
}

Value typed_as(Value value, const Value& model) {
  value.dtype = model.dtype;
  value.stored = model.stored;
  value.scale_id = model.scale_id;
  return value;
}

Value unrepeated(Value value, const Dims& axes) {
  for (const std::int64_t axis : axes) {
    if (value.distinct_dims()[axis] != 1 || value.dims[axis] <= 1) continue;
    value.dims[axis] = 1;
    value.numbers = nullptr;
  }
  return value;
}

Dims distinct_of(const ValueList& inputs, const Dims& dims) {
  Dims distinct(dims.size(), 1);
  for (const Value& input : inputs) {
    for (std::size_t i = 0; i < input.rank(); ++i) {
      const std::size_t axis = dims.size() - input.rank() + i;
      const std::int64_t own = input.distinct_dims()[i];
      if (own != 1) distinct[axis] = distinct[axis] == 1 ? own : dims[axis];
    }
  }
  return distinct;
}

std::int64_t offset_at(std::int64_t position, const Dims& dims, const Dims& strides) {
  std::int64_t offset = 0;
  for (std::size_t i = dims.size(); i-- > 0; position /= dims[i]) {
    offset += position % dims[i] * strides[i];
  }
  return offset;
}

Value strided_constant(const Value& source, const Dims& dims, const Dims& strides,
                       std::int64_t start) {
  const auto number_at = [&](std::int64_t i) {
    return source.numbers->at(start + offset_at(i, dims, strides));
  };
  Value result =
      source.numbers ? constant(dims, source.dtype, number_at) : constant(dims, source.dtype);
  result.stored = source.stored;
  return result;
}

}  // namespace millrace::onnx
