#include "sim/frontend/onnx/operators/attend.hpp"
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

// Returns the result, and then the scores at the stage that `qk_matmul_output_mode` names.
ValueList attend_step_by_step(const Call& call, const AttentionValues& given) {
  Builder& builder = call.builder;
  Value scores = multiply_heads(builder, given.queries, transpose(given.keys));
  ValueList stages{scores};
  if (given.caps_scores) scores = apply(builder, "tanh", {scores});
  stages.push_back(scores);
  if (given.bias) scores = apply(builder, "add", {scores, *given.bias});
  if (given.mask.is_causal || call.has_input(6)) {
    scores = apply(builder, "select", {scores, constant(part(scores.dims, 2), DataType::u8)});
  }
  stages.push_back(scores);
  stages.push_back(apply(builder, "softmax", {scores}, {.row_axes = {3}}));
  return {multiply_heads(builder, stages.back(), given.values),
          stages[call.integer("qk_matmul_output_mode", 0)]};
}

// ONNX's causal mask starts at the first key after the past, so any later keys are never seen.
void drop_unseen_keys(const Call& call, AttentionValues& given) {
  if (!given.mask.is_causal || call.has_input(6)) return;
  const std::int64_t past = call.has_input(4) ? call.input(4).dims.at(2) : 0;
  const std::int64_t seen = std::min(given.keys.dims[2], past + given.queries.dims[2]);
  for (Value* each : {&given.keys, &given.values}) *each = slice(call.builder, *each, 2, 0, seen);
  if (given.bias && given.bias->rank() > 0 && given.bias->dims.back() > seen)
    given.bias = slice(call.builder, *given.bias, given.bias->rank() - 1, 0, seen);
}

// Lowers the node that stands for a MatMul, a Softmax and a MatMul. Its inputs are the queries,
// the keys, the values and any masks.
ValueList lower_written_attention(const Call& call) {
  Builder& builder = call.builder;
  // Heads that were repeated still have the axis along which that was done.
  const auto heads = [&](const Value& x) {
    return x.rank() == 5 ? reshape(builder, x, {x.dims[0], x.dims[1], x.dims[3], x.dims[4]})
                         : with_rank(x, 4);
  };
  const Value keys = heads(call.input(1));
  AttentionValues given{.queries = heads(call.input(0)),
                        .keys = call.find(transposed_keys) ? transpose(keys) : keys,
                        .values = heads(call.input(2)),
                        .mask = {.is_causal = call.integer("is_causal", 0) != 0},
                        .caps_scores = call.number("softcap", 0) != 0,
                        .gives_tokens_first = call.find(tokens_first) != nullptr};
  for (const Value& mask : call.inputs(3))
    given.bias = given.bias ? apply(builder, "add", {*given.bias, mask}) : mask;
  const Value mixed = attend(builder, given);
  return {reshape(builder, mixed, part(mixed.dims, 4 - call.input(0).rank()))};
}

// The scale costs nothing: it goes into the softmax's exponential.
ValueList lower_attention(const Call& call) {
  if (call.find(written_out)) return lower_written_attention(call);
  Builder& builder = call.builder;
  const auto with_past = [&](std::size_t now, std::size_t past) {
    const Value fresh = in_heads(call, call.input(now), "kv_num_heads");
    return call.has_input(past) ? concat(builder, {call.input(past), fresh}, 2) : fresh;
  };
  const Value keys = with_past(1, 4);
  const Value values = with_past(2, 5);
  const bool merges_heads = call.input(0).rank() == 3;
  AttentionValues given{.queries = in_heads(call, call.input(0), "q_num_heads"),
                        .keys = keys,
                        .values = values,
                        .mask = {.is_causal = call.integer("is_causal", 0) != 0},
                        .caps_scores = call.number("softcap", 0) != 0,
                        .gives_tokens_first = merges_heads || call.find(tokens_first) != nullptr};
  if (call.has_input(3)) {
    const Value& mask = call.input(3);
    const bool is_padded = mask.rank() > 0 && mask.dims.back() < keys.dims[2];
    given.bias = is_padded ? slice(builder, mask, mask.rank() - 1, 0, 1) : mask;
  }
  if (const std::int64_t mode = call.integer("qk_matmul_output_mode", 0); mode < 0 || mode > 3)
    refuse("'qk_matmul_output_mode' is {}; expected 0 to 3", mode);

  ValueList results;
  if (call.wants_output(3) || call.find(step_by_step) != nullptr || !can_attend(given)) {
    results = attend_step_by_step(call, given);
  } else {
    drop_unseen_keys(call, given);
    results = {attend(builder, given)};
  }
  if (merges_heads) results[0] = merge_heads(builder, results[0]);
  results.insert(results.begin() + 1, {keys, values});
  return results;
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
