#include <algorithm>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

std::string scale_of(const Call& call, std::size_t i) {
  const Value& scale = call.input(i);
  return scale.numbers && scale.count() == 1 ? fmt::format("{}", scale.numbers->at(0))
                                             : "of " + call.node.inputs[i];
}

// Gives scales or zero points the rank of `x`. A list runs along `axis`.
Value along(Builder& builder, const Value& given, const Value& x, std::int64_t axis) {
  Dims dims = with_rank(given, x.rank()).dims;
  if (given.count() == 1) {
    dims = Dims(x.rank(), 1);
  } else if (given.rank() == 1) {
    dims = Dims(x.rank(), 1);
    dims[axis_in(axis, x.rank())] = given.count();
  }
  const auto fits = [](std::int64_t blocks, std::int64_t extent) {
    return extent == 0 || (blocks >= 1 && blocks <= extent);
  };
  if (!std::ranges::equal(dims, x.dims, fits)) {
    refuse("the scales or zero points {} do not fit {}", text_of(given.dims), text_of(x.dims));
  }
  return reshape(builder, given, dims);
}

// Returns the inputs at `places` that are given and have more than one element. A single scale is a
// setting of the operation that uses it, and is not read from memory.
ValueList scales_for(const Call& call, const Value& x, const Dims& places, std::int64_t axis) {
  ValueList scales;
  for (const std::int64_t i : places) {
    if (!call.has_input(i) || call.input(i).count() <= 1 || x.count() == 0) continue;
    scales.push_back(along(call.builder, call.input(i), x, axis));
    if (scales.back().dims != scales[0].dims) {
      refuse("the zero points {} do not have the shape of the scales", text_of(call.input(i).dims));
    }
  }
  return scales;
}

void check_blocks(const Value& x, const Value& scales, std::int64_t axis, std::int64_t block) {
  Dims dims = x.dims;
  std::int64_t& extent = dims[axis_in(axis, x.rank())];
  if (block > 0) extent = divide_up(extent, block);
  if (block < 1 || scales.count() != count_of(dims)) {
    refuse("the scales {} are not one for each block of {} along axis {} of {}",
           text_of(scales.dims), block, axis, text_of(x.dims));
  }
}

// Returns input `i` as integers, to which the scales or zero points at `places` are yet to be
// applied.
Value with_pending_scales(const Call& call, std::size_t i, const Dims& places, std::int64_t axis) {
  Value x = without_scales(call.builder, call.input(i));
  x.scales = scales_for(call, x, places, axis);
  x.numbers = nullptr;
  // Scales that differ make the repeats of a constant differ.
  if (!x.scales.empty()) x.distinct.clear();
  return x;
}

// Dequantises input `i` lazily, by the scale and zero point that follow it. The value stays as it
// is stored, so that its consumer can work on integers.
Value dequantised(const Call& call, std::int64_t i, std::int64_t axis) {
  Value x = with_pending_scales(call, i, {i + 1, i + 2}, axis);
  x.dtype = call.input(i + 1).dtype;
  x.scale_id = scale_of(call, i + 1);
  return x;
}

// Quantises `x` by the scale at input `i`, to the type of the zero point that follows the scale.
Value quantised(const Call& call, const Value& x, std::int64_t i, DataType otherwise,
                std::int64_t axis) {
  const DataType dtype = call.has_input(i + 1) ? call.input(i + 1).dtype : otherwise;
  if (x.stored == dtype && x.scale_id == scale_of(call, i)) return retyped(x, dtype);
  ValueList scales = scales_for(call, x, {i, i + 1}, axis);
  if (scales.empty()) scales = {along(call.builder, call.input(i), x, axis)};
  if (!x.is_constant() || !scales[0].is_constant()) {
    return requantise(call.builder, x, scales, dtype);
  }
  return constant(x.dims, dtype);
}

// Returns the axis of a QuantizeLinear or a DequantizeLinear, and checks its blocks.
std::int64_t quantised_axis(const Call& call) {
  const std::int64_t axis = call.integer("axis", 1);
  if (const std::int64_t block = call.integer("block_size", 0); block != 0) {
    if (call.input(1).count() > 1) check_blocks(call.input(0), call.input(1), axis, block);
  }
  return call.input(0).rank() == 1 ? 0 : axis;
}

ValueList lower_quantize(const Call& call) {
  const std::int64_t code = call.integer("output_dtype", 0);
  return {quantised(call, call.input(0), 1, code != 0 ? data_type_of(code) : DataType::u8,
                    quantised_axis(call))};
}

ValueList lower_dequantize(const Call& call) {
  Value x = dequantised(call, 0, quantised_axis(call));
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
struct QLinearForm {
  std::string type;
  std::string inner;
  Dims operands;
  std::int64_t result_scale;
  std::optional<std::size_t> bias;
};

// Returns the axis along which a list of scales runs: a filter's outputs, the rows of a product's
// first operand, or the columns of its second.
std::int64_t scaled_axis(const Call& call, const QLinearForm& form, bool is_first) {
  if (form.inner == "Conv") return is_first ? 1 : 0;
  return is_first == (call.integer(is_first ? "transA" : "transB", 0) == 0) ? -2 : -1;
}

ValueList lower_qlinear(const Call& call, const QLinearForm& form) {
  ValueList operands;
  if (form.inner == "Where") operands.push_back(call.input(0));
  for (const std::int64_t i : form.operands) {
    operands.push_back(dequantised(call, i, scaled_axis(call, form, i == 0)));
  }
  const DataType dtype = operands[0].stored;
  if (form.bias && call.has_input(*form.bias)) operands.push_back(call.input(*form.bias));
  const Dims order =
      call.integer("channels_last", 0) != 0 ? channels_last(operands[0].rank()) : Dims{};
  if (!order.empty()) operands[0] = transpose(operands[0], inverse(order));
  Value result = lower_as(form.inner, call, operands);
  if (!order.empty()) result = transpose(result, order);
  return {call.has_input(form.result_scale) ? quantised(call, result, form.result_scale, dtype, 1)
                                            : result};
}

ValueList lower_quantised_concat(const Call& call) {
  ValueList parts;
  for (std::int64_t i = 2; call.has_input(i); i += 3) {
    parts.push_back(quantised(call, dequantised(call, i, 1), 0, call.input(i).dtype, 1));
  }
  return {lower_as("Concat", call, parts)};
}

// Multiplies integers, scales the sums to real numbers, and adds any bias.
ValueList scaled_product(const Call& call, const Value& a, std::size_t scale, std::int64_t zero,
                         std::size_t bias) {
  const Value sums = matmul(call.builder, a, with_pending_scales(call, 1, {zero}, -1));
  ValueList operands{sums, call.input(scale)};
  if (call.has_input(bias)) operands.push_back(call.input(bias));
  return {apply(call.builder, "requantize", operands, {.dtype = operands[1].dtype})};
}

// ONNX Runtime packs narrow integers into bytes.
DataType packed_type(const Call& call) {
  const std::int64_t bits = call.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) {
    refuse("'bits' is {}; only weights of 2, 4 and 8 bits are modelled", bits);
  }
  return bits == 2 ? DataType::i2 : bits == 4 ? DataType::i4 : DataType::i8;
}

// Returns the elements that are packed into the bytes of input `i`.
Value unpacked(const Call& call, std::size_t i, const Dims& dims, DataType dtype) {
  Value value = constant(dims, dtype);
  if (call.input(i).is_constant()) value.storage = call.input(i).storage;
  return value;
}

ValueList lower_matmul_n_bits(const Call& call) {
  const std::int64_t depth = call.integer("K");
  const std::int64_t columns = call.integer("N");
  Value weights = unpacked(call, 1, {columns, depth}, packed_type(call));
  const Value& scales = call.input(2);
  check_blocks(weights, scales, 1, call.integer("block_size"));
  if (weights.count() == 0) refuse("its weights are empty");
  const Dims blocks{columns, scales.count() / columns};
  weights.scales = {reshape(call.builder, scales, blocks)};
  if (call.has_input(3)) {
    const DataType given = call.input(3).dtype;
    weights.scales.push_back(
        unpacked(call, 3, blocks, given == DataType::u8 ? weights.dtype : given));
  }
  // Where the rows were reordered, `g_idx` gives the block of each row.
  if (call.has_input(4)) weights.scales.push_back(reshape(call.builder, call.input(4), {1, depth}));
  const Value product = matmul(call.builder, call.input(0), transpose(weights));
  return {call.has_input(5) ? add_bias(call.builder, product, call.input(5)) : product};
}

ValueList lower_gather_block_quantized(const Call& call) {
  Value table = call.input(0);
  const std::size_t axis = axis_in(call.integer("gather_axis", 0), table.rank());
  if (table.dtype == DataType::u8) {
    const DataType dtype = packed_type(call);
    Dims dims = table.dims;
    dims.back() *= static_cast<std::int64_t>(8 / info(dtype).bits);
    table = unpacked(call, 0, dims, dtype);
  }
  const std::int64_t blocked = call.integer("quantize_axis", 1);
  check_blocks(table, call.input(2), blocked, call.integer("block_size", 128));
  const Value scales = along(call.builder, call.input(2), table, blocked);
  table.scales = {scales};
  if (call.has_input(3)) table.scales.push_back(unpacked(call, 3, scales.dims, table.stored));
  table.dtype = scales.dtype;
  return {without_scales(call.builder, gather(call.builder, table, call.input(1), axis))};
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
  // The zero points' corrections take no time of their own.
  add("ConvInteger",
      [](const Call& call) {
        return ValueList{
            lower_as("Conv", call, {call.input(0), with_pending_scales(call, 1, {3}, 0)})};
      },
      Layout::spatial, {1});
  add("MatMulInteger",
      [](const Call& call) {
        return ValueList{matmul(call.builder, with_pending_scales(call, 0, {2}, -2),
                                with_pending_scales(call, 1, {3}, -1))};
      },
      Layout::any, {1});
  add("MatMulIntegerToFloat",
      [](const Call& call) {
        return scaled_product(call, with_pending_scales(call, 0, {2, 4}, -2), 3, 5, 6);
      },
      Layout::any, {1});
  add("DynamicQuantizeMatMul",
      [](const Call& call) {
        return scaled_product(call, quantise_dynamically(call.builder, call.input(0))[0], 2, 3, 4);
      },
      Layout::any, {1});
  add("GatherBlockQuantized", lower_gather_block_quantized, Layout::any, {0});
  add("MatMulNBits", lower_matmul_n_bits, Layout::any, {1});
  add("QLinearConcat", lower_quantised_concat, Layout::kept);
  const auto wrap = [&](const QLinearForm& form, Layout layout, Dims weights = {}) {
    add(
        form.type, [form](const Call& call) { return lower_qlinear(call, form); }, layout,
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
