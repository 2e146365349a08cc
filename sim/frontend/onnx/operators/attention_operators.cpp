#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

Value swap_heads(const Value& x) {
  return transpose(x, {0, 2, 1, 3});
}

// Returns `x` as [batch, heads, positions, head size].
Value in_heads(const Call& call, const Value& x, std::string_view attribute) {
  if (x.rank() == 4) return x;
  const std::int64_t heads = call.integer(attribute);
  if (x.rank() != 3 || heads < 1) refuse("{} does not have {} heads", text_of(x.dims), heads);
  return swap_heads(reshape(call.builder, x, {x.dims[0], x.dims[1], heads, x.dims[2] / heads}));
}

Value merge_heads(Builder& builder, const Value& x) {
  return reshape(builder, swap_heads(x), {x.dims[0], x.dims[2], x.dims[1] * x.dims[3]});
}

// The queries that share a key head are further rows of its product.
Value multiply_heads(Builder& builder, const Value& a, const Value& b) {
  if (b.dims[1] == 0 || a.dims[1] % b.dims[1] != 0) {
    refuse("{} query heads cannot share {} key heads", a.dims[1], b.dims[1]);
  }
  const Value rows =
      reshape(builder, a, {a.dims[0], b.dims[1], a.dims[1] / b.dims[1] * a.dims[2], a.dims[3]});
  const Value product = matmul(builder, rows, b);
  return reshape(builder, product, {a.dims[0], a.dims[1], a.dims[2], b.dims[3]});
}

// The scale costs nothing: it goes into the softmax's exponential.
ValueList lower_attention(const Call& call) {
  Builder& builder = call.builder;
  const auto with_past = [&](std::size_t now, std::size_t past) {
    const Value fresh = in_heads(call, call.input(now), "kv_num_heads");
    return call.has_input(past) ? concat(builder, {call.input(past), fresh}, 2) : fresh;
  };
  const Value keys = with_past(1, 4);
  const Value values = with_past(2, 5);
  Value scores =
      multiply_heads(builder, in_heads(call, call.input(0), "q_num_heads"), transpose(keys));
  ValueList stages{scores};  // `qk_matmul_output_mode` indexes these.
  if (call.number("softcap", 0) != 0) scores = apply(builder, "tanh", {scores});
  stages.push_back(scores);
  if (call.has_input(3)) {
    Value mask = call.input(3);
    if (mask.rank() > 0 && mask.dims.back() < scores.dims[3]) {  // A short mask is padded.
      mask = slice(builder, mask, mask.rank() - 1, 0, 1);
    }
    scores = apply(builder, "add", {scores, mask});
  }
  if (call.integer("is_causal", 0) != 0 || call.has_input(6)) {
    scores = apply(builder, "select", {scores, constant(part(scores.dims, 2), DataType::u8)});
  }
  stages.push_back(scores);
  stages.push_back(apply(builder, "softmax", {scores}, {.row_axes = {3}}));
  const Value mixed = multiply_heads(builder, stages.back(), values);
  const std::int64_t mode = call.integer("qk_matmul_output_mode", 0);
  if (mode < 0 || mode > 3) refuse("'qk_matmul_output_mode' is {}; expected 0 to 3", mode);
  return {call.input(0).rank() == 3 ? merge_heads(builder, mixed) : mixed, keys, values,
          stages[mode]};
}

ValueList lower_rotary_embedding(const Call& call) {
  Builder& builder = call.builder;
  const Value x = in_heads(call, call.input(0), "num_heads");
  const std::int64_t stated = call.integer("rotary_embedding_dim", 0);
  const std::int64_t width = stated > 0 ? stated : x.dims[3];
  if (width > x.dims[3]) refuse("it rotates {} of {} elements", width, x.dims[3]);
  const Value turning = slice(builder, x, 3, 0, width);
  ValueList operands{reshape(builder, turning, joined(part(x.dims, 0, 3), {2, width / 2}))};
  for (const std::size_t i : {1, 2}) {
    const Value& table = call.input(i);
    const Value angles = call.has_input(3) ? gather(builder, table, call.input(3), 0) : table;
    operands.push_back(
        reshape(builder, angles, {with_rank(angles, 3).dims[0], 1, x.dims[2], 1, width / 2}));
  }
  const Value turned = reshape(builder, apply(builder, "rope", operands), turning.dims);
  const Value result = concat(builder, {turned, slice(builder, x, 3, width, x.dims[3] - width)}, 3);
  return {call.input(0).rank() == 3 ? merge_heads(builder, result) : result};
}

}  // namespace

void add_attention_operators(OperatorTable& table) {
  table["Attention"] = {lower_attention};
  table["RotaryEmbedding"] = {lower_rotary_embedding};
}

}  // namespace millrace::onnx
