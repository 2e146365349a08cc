#include "sim/workload/onnx/operators.hpp"

namespace millrace::onnx {
namespace {

std::string scale_of(const Call& call, std::size_t i) {
  const Value& scale = call.input(i);
  return scale.numbers && scale.count() == 1 ? fmt::format("{}", scale.numbers->at(0))
                                             : "of " + call.node.inputs[i];
}

// Input `i`, whose scale follows it. It stays as it is stored, for its reader to work on integers.
Value dequantised(const Call& call, std::size_t i) {
  Value x = call.input(i);
  x.dtype = call.input(i + 1).dtype;
  x.scale = scale_of(call, i + 1);
  x.numbers = nullptr;
  return x;
}

// By the scale at input `i`, to the type of the zero point that follows it.
Value quantised(const Call& call, const Value& x, std::size_t i, DataType otherwise) {
  const DataType dtype = call.has_input(i + 1) ? call.input(i + 1).dtype : otherwise;
  if (x.stored == dtype && x.scale == scale_of(call, i)) return retyped(x, dtype);
  ValueList operands{x};
  if (const Value& scale = call.input(i); scale.count() == 1) {
    operands.push_back(reshape(call.builder, scale, {}));
  } else if (scale.rank() == 1 && call.integer("block_size", 0) == 0) {
    Dims dims(x.rank(), 1);
    dims[axis_in(call.integer("axis", 1), x.rank())] = scale.count();
    operands.push_back(reshape(call.builder, scale, dims));
  }
  return apply(call.builder, "requantize", operands, {.dtype = dtype});
}

ValueList lower_quantize(const Call& call) {
  const std::int64_t code = call.integer("output_dtype", 0);
  return {quantised(call, call.input(0), 1, code != 0 ? data_type_of(code) : DataType::u8)};
}

ValueList lower_dequantize(const Call& call) {
  Value x = dequantised(call, 0);
  if (const std::int64_t code = call.integer("output_dtype", 0)) x.dtype = data_type_of(code);
  return {x};
}

ValueList quantise_dynamically(Builder& builder, const Value& x) {
  const auto extreme = [&] {
    return reshape(builder, reduce(builder, "reduce_max", x, sequence(0, x.rank())), {});
  };
  const Value least = extreme();
  const Value scale = apply(builder, "sub", {extreme(), least});
  const Value zero = apply(builder, "div", {least, scale}, {.dtype = DataType::u8});
  return {apply(builder, "requantize", {x, scale, zero}, {.dtype = DataType::u8}), scale, zero};
}

// An operator on dequantised operands, whose result is quantised again.
struct Wrapped {
  std::string type;
  std::string inner;
  Dims operands;
  std::size_t result_scale;
  std::optional<std::size_t> bias;
};

ValueList lower_wrapped(const Call& call, const Wrapped& form) {
  ValueList operands;
  if (form.inner == "Where") operands.push_back(call.input(0));
  for (const std::int64_t i : form.operands) operands.push_back(dequantised(call, i));
  const DataType dtype = operands[0].stored;
  if (form.bias && call.has_input(*form.bias)) operands.push_back(call.input(*form.bias));
  const Dims order =
      call.integer("channels_last", 0) != 0 ? channels_last(operands[0].rank()) : Dims{};
  if (!order.empty()) operands[0] = transpose(operands[0], inverse(order));
  Value result = lower_as(form.inner, call, operands);
  if (!order.empty()) result = transpose(result, order);
  return {call.has_input(form.result_scale) ? quantised(call, result, form.result_scale, dtype)
                                            : result};
}

ValueList lower_quantised_concat(const Call& call) {
  ValueList parts;
  for (std::size_t i = 2; call.has_input(i); i += 3) {
    parts.push_back(quantised(call, dequantised(call, i), 0, call.input(i).dtype));
  }
  return {lower_as("Concat", call, parts)};
}

// Integer sums, scaled to real numbers, and a bias.
ValueList scaled_product(const Call& call, const Value& a, std::size_t scale, std::size_t bias) {
  const Value sums = matmul(call.builder, a, call.input(1));
  ValueList operands{sums, call.input(scale)};
  if (call.has_input(bias)) operands.push_back(call.input(bias));
  return {apply(call.builder, "requantize", operands, {.dtype = operands[1].dtype})};
}

ValueList lower_matmul_n_bits(const Call& call) {
  const std::int64_t bits = call.integer("bits", 4);
  Value weights = constant({call.integer("K"), call.integer("N")}, bits <= 2   ? DataType::i2
                                                                   : bits <= 4 ? DataType::i4
                                                                               : DataType::i8);
  weights.storage->name = call.node.input(1);
  const Value product = matmul(call.builder, call.input(0), weights);
  return {call.has_input(5) ? add_bias(call.builder, product, call.input(5)) : product};
}

}  // namespace

void add_quantised_operators(OperatorTable& table) {
  const auto add = [&](const std::string& type, Lowering lower, Layout layout, Dims weights = {}) {
    table[type] = {std::move(lower), layout, std::move(weights), Arithmetic::quantised};
  };
  add("QuantizeLinear", lower_quantize, Layout::kept);
  add("DequantizeLinear", lower_dequantize, Layout::kept);
  add(
      "DynamicQuantizeLinear",
      [](const Call& call) { return quantise_dynamically(call.builder, call.input(0)); },
      Layout::kept);
  // The zero points' corrections are sums over constants, which go into the bias.
  add("ConvInteger",
      [](const Call& call) { return ValueList{lower_as("Conv", call, call.inputs(0, 2))}; },
      Layout::spatial, {1});
  add("MatMulInteger",
      [](const Call& call) { return ValueList{lower_as("MatMul", call, call.inputs(0, 2))}; },
      Layout::any, {1});
  add("MatMulIntegerToFloat",
      [](const Call& call) { return scaled_product(call, call.input(0), 3, 6); }, Layout::any, {1});
  add("DynamicQuantizeMatMul",
      [](const Call& call) {
        return scaled_product(call, quantise_dynamically(call.builder, call.input(0))[0], 2, 4);
      },
      Layout::any, {1});
  add("MatMulNBits", lower_matmul_n_bits, Layout::any, {1});
  add("QLinearConcat", lower_quantised_concat, Layout::kept);
  const auto wrap = [&](const Wrapped& form, Layout layout, Dims weights = {}) {
    add(
        form.type, [form](const Call& call) { return lower_wrapped(call, form); }, layout,
        std::move(weights));
  };
  wrap({"QLinearConv", "Conv", {0, 3}, 6, 8}, Layout::spatial, {3});

  wrap({"QLinearMatMul", "MatMul", {0, 3}, 6}, Layout::any, {3});
  wrap({"QGemm", "Gemm", {0, 3}, 7, 6}, Layout::any, {3});
  wrap({"QLinearWhere", "Where", {1, 4}, 7}, Layout::kept);
  for (const std::string inner : {"Add", "Mul"})
    wrap({"QLinear" + inner, inner, {0, 3}, 6}, Layout::kept);
  for (const std::string inner :
       {"Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool", "ReduceMean"}) {
    wrap({"QLinear" + inner, inner, {0}, 3},
         inner.ends_with("Pool") ? Layout::spatial : Layout::kept);
  }
}

}  // namespace millrace::onnx
