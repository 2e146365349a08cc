#include <algorithm>
#include <cmath>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// This file lowers the operators of Deeploy (github.com/pulp-platform/Deeploy), whose integer
// networks are written with floats that hold integers.

DataType type_for(double levels, bool is_signed) {
  if (levels > 0x1p16) return DataType::i32;
  if (levels > 0x1p8) return DataType::i16;
  return is_signed ? DataType::i8 : DataType::u8;
}

DataType result_type(const Call& call, const std::string& prefix = "") {
  return type_for(call.number(prefix + "n_levels_out", call.number(prefix + "n_levels", 256)),
                  call.integer(prefix + "signed", 1) != 0);
}

// Requantises `x` by the 32-bit factor and offset at inputs `first` and `first` + 1, if they are
// given.
ValueList requantised(const Call& call, const Value& x, std::size_t first, DataType dtype) {
  ValueList operands{x};
  for (const Value& given : call.inputs(first, first + 2)) {
    Value operand = given.is_constant() ? retyped(given, DataType::i32) : given;
    // A factor for each channel may come as C or as C x 1 x 1, whatever the rank of x.
    const std::int64_t count = operand.count();
    if (count == 1) {
      operand = reshape(call.builder, operand, {});
    } else if (x.rank() > 1 && count == x.dims[1] && count == operand.dims[0] &&
               (operand.rank() > 1 || count != x.dims.back()) &&
               (x.rank() > 2 || count != x.dims[0])) {
      operand = per_channel(call.builder, reshape(call.builder, operand, {count}), x);
    }
    operands.push_back(operand);
  }
  operands[0] = with_rank(x, std::ranges::max(operands, {}, &Value::rank).rank());
  return {apply(call.builder, "requantize", operands, {.dtype = dtype})};
}

// The inputs are x, the weights, an optional bias, the factor and the offset.
ValueList lower_requantized_conv(const Call& call) {
  const std::size_t first = call.has_input(4) ? 3 : 2;
  const Value sums = lower_as("Conv", call, call.inputs(0, first));
  ValueList operands{sums};
  for (const Value& list : call.inputs(first)) {
    operands.push_back(per_channel(call.builder, list, sums));
  }
  return {lower_as("RequantShift", call, operands)};
}

// The inputs are a, b, the offset and the factor.
ValueList lower_requantized_gemm(const Call& call) {
  return requantised(call, lower_as("Gemm", call, call.inputs(0, 2)), 2, result_type(call));
}

Value apply_in_i32(const Call& call, std::string_view function, std::size_t operands) {
  return apply(call.builder, function, call.inputs(0, operands), {.dtype = DataType::i32});
}

Value along_rows(const Call& call, std::string_view function, const ValueList& operands,
                 std::optional<DataType> dtype = {}) {
  return apply(call.builder, function, operands,
               {.dtype = dtype, .row_axes = {static_cast<std::int64_t>(call.axis(-1))}});
}

Lowering wide(std::string_view function, std::size_t operands) {
  return [=](const Call& call) { return ValueList{apply_in_i32(call, function, operands)}; };
}

Lowering narrowed(std::string_view function, std::size_t operands, const std::string& prefix = "") {
  return [=](const Call& call) {
    return requantised(call, apply_in_i32(call, function, operands), operands,
                       result_type(call, prefix));
  };
}

Lowering row_lowering(std::string_view function, std::size_t operands, bool is_signed) {
  return [=](const Call& call) {
    return ValueList{along_rows(call, function, call.inputs(0, operands),
                                type_for(call.number("n_levels", 256), is_signed))};
  };
}

ValueList lower_quant(const Call& call) {
  const DataType dtype =
      type_for(std::exp2(call.number("bit_width", 8)), call.integer("signed", 1) != 0);
  return {apply(call.builder, "requantize", {call.input(0)}, {.dtype = dtype})};
}

// The inputs are the log-probabilities and the labels. ONNX Runtime puts the loss's gradient first.
ValueList lower_cross_entropy_grad(const Call& call) {
  Builder& builder = call.builder;
  const std::size_t first = call.input(0).rank() < call.input(1).rank() ? 1 : 0;
  const Value& logs = call.input(first);
  Dims dims = logs.dims;
  dims.at(1) = 1;
  const Value labels = reshape(builder, call.input(first + 1), dims);
  return {apply(builder, "sub", {apply(builder, "exp", {logs}), labels})};
}

// The inputs are the gradient, x and the scale. It normalises x again, and then takes two sums over
// a row, each of which costs as much as a softmax's gradient.
ValueList lower_layer_norm_grad(const Call& call) {
  const Value normal = along_rows(call, "layer_norm", {call.input(1)});
  const Value scaled = apply(call.builder, "mul", {call.input(0), call.input(2)});
  const Value centred = along_rows(call, "softmax_grad", {scaled, normal});
  return {along_rows(call, "softmax_grad", {centred, normal})};
}

}  // namespace

void add_deeploy_operators(OperatorTable& table) {
  const auto add = [&](const std::string& type, Lowering lower, Layout layout = Layout::kept) {
    table[type] = {std::move(lower), layout, {}, Arithmetic::integers_as_floats};
  };
  add("RequantShift",
      [](const Call& call) { return requantised(call, call.input(0), 1, result_type(call)); });
  add("RequantizedConv", lower_requantized_conv, Layout::spatial);
  add("RequantizedGemm", lower_requantized_gemm, Layout::any);
  add("RequantizedAdd", narrowed("add", 2, "rqsOut_"));
  add("RequantizediGELU", narrowed("gelu", 1));
  add("RequantizediHardswish", narrowed("hard_swish", 1));
  add("RQIntegerDiv", narrowed("div", 2));
  add("iGELU", wide("gelu", 1));
  add("iHardswish", wide("hard_swish", 1));
  add("iNoNorm", wide("batch_norm", 3));
  add("IntegerDiv", wide("div", 2));
  add("TrueIntegerDiv", [](const Call& call) {
    return ValueList{apply(call.builder, "div", {call.input(0), constant({}, DataType::i32)})};
  });
  add(
      "IntegerMean",
      [](const Call& call) { return ValueList{lower_as("ReduceMean", call, call.inputs())}; },
      Layout::any);
  for (const char* type : {"iSoftmax", "ITAMax", "ITAPartialMax"}) {
    add(type, row_lowering("softmax", 1, false), Layout::any);
  }
  add("iRMSNorm", row_lowering("rms_norm", 2, true), Layout::any);
  add("iLayerNorm", row_lowering("layer_norm", 3, true), Layout::any);

  table["Quant"] = {lower_quant, Layout::kept, {}, Arithmetic::quantised};
  table["Dequant"] = {[](const Call& call) {
                        return ValueList{apply(call.builder, "requantize", {call.input(0)},
                                               {.dtype = DataType::f32})};
                      },
                      Layout::kept,
                      {},
                      Arithmetic::quantised};

  table["SGD"] = {[](const Call& call) {
    return ValueList{apply(call.builder, "sgd", {call.input(1), call.input(0)})};
  }};
  table["SoftmaxGrad"] = {[](const Call& call) {
    return ValueList{along_rows(call, "softmax_grad", call.inputs(0, 2))};
  }};
  table["GeluGrad"] = {[](const Call& call) {
    const Value slope = apply(call.builder, "gelu", {call.input(1)});
    return ValueList{apply(call.builder, "mul", {slope, call.input(0)})};
  }};
  table["LayerNormalizationGrad"] = {lower_layer_norm_grad};
  table["SoftmaxCrossEntropyLossGrad"] = {lower_cross_entropy_grad};
}

}  // namespace millrace::onnx
