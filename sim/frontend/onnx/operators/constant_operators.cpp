#include <algorithm>
#include <cmath>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

ValueList lower_constant(const Call& call) {
  for (const auto& [name, attribute] : call.node.attributes) {
    if (attribute.tensor) return {constant(*attribute.tensor)};
    if (!name.starts_with("value_int") && !name.starts_with("value_float")) continue;
    return {constant({name.ends_with('s') ? Dims{std::ssize(attribute.numbers)} : Dims{},
                      name.starts_with("value_int") ? DataType::i64 : DataType::f32,
                      std::make_shared<Numbers>(attribute.numbers)})};
  }
  refuse("it has no value that is a number");
}

ValueList lower_constant_of_shape(const Call& call) {
  const Attribute* given = call.find("value");
  const double number = call.number("value", 0);
  Value result =
      constant(call.integers(0), given && given->tensor ? given->tensor->dtype : DataType::f32,
               [=](auto) { return number; });
  // Files without weights have this node in their place, so a vector may be a bias, and stays
  // whole.
  if (std::ranges::count_if(result.dims, [](std::int64_t extent) { return extent > 1; }) > 1) {
    result.distinct = Dims(result.rank(), 1);
  }
  return {result};
}

ValueList lower_shape(const Call& call) {
  const Dims& dims = call.input(0).dims;
  const std::int64_t rank = std::ssize(dims);
  const auto bound = [&](std::string_view name, std::int64_t otherwise) {
    const std::int64_t given = call.integer(name, otherwise);
    return std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  return {integers(part(dims, bound("start", 0), bound("end", rank)))};
}

ValueList lower_size(const Call& call) {
  return {reshape(call.builder, integers({call.input(0).count()}), {})};
}

ValueList lower_range(const Call& call) {
  const double start = call.numbers(0).at(0);
  const double step = call.numbers(2).at(0);
  if (step == 0) refuse("its step is 0");
  const double count = std::max(std::ceil((call.numbers(1).at(0) - start) / step), 0.0);
  return {constant({to_integer(count)}, call.input(0).dtype,
                   [=](std::int64_t i) { return start + static_cast<double>(i) * step; })};
}

ValueList lower_eye_like(const Call& call) {
  const Value& model = call.input(0);
  if (model.rank() != 2) refuse("{} is not a matrix", text_of(model.dims));
  const std::int64_t shift = call.integer("k", 0);
  return {constant(model.dims,
                   call.find("dtype") ? data_type_of(call.integer("dtype")) : model.dtype,
                   [&](std::int64_t i) { return i % model.dims[1] - i / model.dims[1] == shift; })};
}

ValueList lower_non_zero(const Call& call) {
  const Numbers& numbers = call.numbers(0);
  const Dims& dims = call.input(0).dims;
  Dims found;
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
    if (numbers[i] != 0) found.push_back(i);
  }
  const std::int64_t count = std::ssize(found);
  return {constant({std::ssize(dims), count}, DataType::i64, [&](std::int64_t i) {
    const std::int64_t axis = i / count;
    const std::int64_t coordinate = found[i % count] / count_of(part(dims, axis + 1)) % dims[axis];
    return static_cast<double>(coordinate);
  })};
}

}  // namespace

void add_constant_operators(OperatorTable& table) {
  table["Constant"] = {lower_constant};
  table["ConstantOfShape"] = {lower_constant_of_shape};
  table["Shape"] = {lower_shape};
  table["Size"] = {lower_size};
  table["Range"] = {lower_range};
  table["EyeLike"] = {lower_eye_like};
  table["NonZero"] = {lower_non_zero};
}

}  // namespace millrace::onnx
