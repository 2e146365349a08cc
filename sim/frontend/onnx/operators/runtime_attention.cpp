// These are the fused operators of ONNX Runtime for transformers.
#include <algorithm>

#include "sim/frontend/onnx/operators/attend.hpp"
#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Turns [batch, tokens, heads x size] into [batch, heads, tokens, size].
Value split_heads(Builder& builder, const Value& x, std::int64_t heads) {
  if (x.rank() != 3 || heads < 1 || x.dims[2] % heads != 0) {
    refuse("{} does not have {} heads", text_of(x.dims), heads);
  }
  return transpose(reshape(builder, x, {x.dims[0], x.dims[1], heads, x.dims[2] / heads}),
                   {0, 2, 1, 3});
}

Value joined_heads(Builder& builder, const Value& x) {
  return reshape(builder, transpose(x, {0, 2, 1, 3}),
                 {x.dims[0], x.dims[2], x.dims[1] * x.dims[3]});
}

// Returns one of the parts that lie along `axis`, without that axis.
Value unpacked(Builder& builder, const Value& all, std::size_t axis, std::int64_t index) {
  if (index >= all.dims.at(axis)) refuse("{} has too few parts", text_of(all.dims));
  return reshape(builder, slice(builder, all, axis, index, 1),
                 joined(part(all.dims, 0, axis), part(all.dims, axis + 1)));
}

// Rotates the start of each head of [batch, heads, tokens, size]. Without positions, the tokens
// take consecutive rows of the tables.
Value rotated(Builder& builder, const Value& x, const ValueList& tables, std::int64_t width,
              const std::optional<Value>& positions) {
  if (width > x.dims[3] || width % 2 != 0) refuse("it rotates {} of {} elements", width, x.dims[3]);
  const Value turning = slice(builder, x, 3, 0, width);
  ValueList operands{reshape(builder, turning, joined(part(x.dims, 0, 3), {2, width / 2}))};
  for (const Value& table : tables) {
    if (table.rank() != 2 || table.dims[0] < x.dims[2] || table.dims[1] < width / 2) {
      refuse("the table {} has no angles for {}", text_of(table.dims), text_of(x.dims));
    }
    const Value used = table.dims[1] == width / 2 ? table : slice(builder, table, 1, 0, width / 2);
    const bool has_each = positions && positions->rank() == 2 && positions->dims[1] == x.dims[2];
    const Value angles = has_each ? gather(builder, used, *positions, 0)
                                  : slice(builder, builder.stored(used, {0, 1}), 0, 0, x.dims[2]);
    operands.push_back(
        reshape(builder, angles, {with_rank(angles, 3).dims[0], 1, x.dims[2], 1, width / 2}));
  }
  const Value turned = reshape(builder, apply(builder, "rope", operands), turning.dims);
  return concat(builder, {turned, slice(builder, x, 3, width, x.dims[3] - width)}, 3);
}

std::optional<Value> input_if_given(const Call& call, std::size_t i) {
  return call.has_input(i) ? std::optional(call.input(i)) : std::nullopt;
}

// A padding mask is added to the scores. One that gives only lengths depends on the data, so all
// keys count.
void add_to_scores(const Call& call, AttentionValues& given, std::size_t input, bool is_mask) {
  if (!call.has_input(input) || call.input(input).rank() < 2) return;
  Builder& builder = call.builder;
  Value term = call.input(input);
  const std::int64_t keys = given.keys.dims[2];
  if (term.dims.back() < keys && term.dims.back() != 1) {
    refuse("'{}' is {}, but there are {} keys with the past ones", call.node.inputs[input],
           text_of(term.dims), keys);
  }
  if (term.dims.back() > keys) term = slice(builder, term, term.rank() - 1, 0, keys);
  if (is_mask && term.rank() < 4) {
    term = reshape(builder, term,
                   {term.dims[0], 1, term.rank() == 3 ? term.dims[1] : 1, term.dims.back()});
  }
  if (term.rank() == 4 && term.dims[2] > given.queries.dims[2]) {
    term = slice(builder, term, 2, 0, given.queries.dims[2]);
  }
  given.bias = given.bias ? apply(builder, "add", {*given.bias, term}) : term;
}

Value attended(Builder& builder, AttentionValues given) {
  given.gives_tokens_first = true;
  if (given.keys.rank() != 4 || given.values.rank() != 4 || !can_attend(given)) {
    refuse("attention of {} to {} is not modelled", text_of(given.queries.dims),
           text_of(given.keys.dims));
  }
  return joined_heads(builder, attend(builder, given));
}

void prepend_past(const Call& call, AttentionValues& given, std::size_t first) {
  if (!call.has_input(first)) return;
  given.keys = concat(call.builder, {call.input(first), given.keys}, 2);
  given.values = concat(call.builder, {call.input(first + 1), given.values}, 2);
}

// `projected` has Q, K and V side by side. The past and the present stack the keys on the values.
ValueList attend_to_projection(const Call& call, const Value& projected, std::size_t mask,
                               std::size_t past, std::size_t bias) {
  Builder& builder = call.builder;
  if (call.integer("past_present_share_buffer", 0) != 0) {
    refuse("a past whose length depends on the data is not modelled");
  }
  const std::int64_t heads = call.integer("num_heads");
  const Dims widths = call.list("qkv_hidden_sizes", Dims(3, projected.dims.at(2) / 3));
  if (widths.size() != 3 || std::ranges::min(widths) < 1 ||
      widths[0] + widths[1] + widths[2] != projected.dims[2]) {
    refuse("{} does not fall into the widths {}", text_of(projected.dims), text_of(widths));
  }
  const auto heads_at = [&](std::int64_t begin, std::int64_t width) {
    return split_heads(builder, slice(builder, projected, 2, begin, width), heads);
  };
  AttentionValues given{heads_at(0, widths[0]), heads_at(widths[0], widths[1]),
                        heads_at(widths[0] + widths[1], widths[2])};
  if (call.integer("do_rotary", 0) != 0) {
    for (Value* each : {&given.queries, &given.keys}) *each = apply(builder, "rope", {*each});
  }
  Value present = given.keys;
  if (call.has_input(past) || call.wants_output(1)) {
    present = concat(builder, {with_rank(given.keys, 5), with_rank(given.values, 5)}, 0);
    if (call.has_input(past)) present = concat(builder, {call.input(past), present}, 3);
    given.keys = unpacked(builder, present, 0, 0);
    given.values = unpacked(builder, present, 0, 1);
  }
  given.mask.is_causal = call.integer("unidirectional", 0) != 0;
  add_to_scores(call, given, bias, false);
  add_to_scores(call, given, mask, true);
  return {attended(builder, given), present};
}

ValueList lower_projecting_attention(const Call& call) {
  Value projected = matmul(call.builder, call.input(0), call.input(1));
  if (call.has_input(2)) projected = add_bias(call.builder, projected, call.input(2));
  return attend_to_projection(call, projected, 3, 4, 5);
}

ValueList lower_quantised_attention(const Call& call) {
  ValueList operands{call.input(0), call.input(1), call.input(3), call.input(4)};
  if (call.has_input(6) && call.has_input(7))
    operands.insert(operands.end(), {call.input(6), call.input(7)});
  const Value projected = lower_as("MatMulIntegerToFloat", call, operands);
  return attend_to_projection(call, apply(call.builder, "add", {projected, call.input(2)}), 5, 8,
                              9);
}

ValueList lower_multi_head_attention(const Call& call) {
  Builder& builder = call.builder;
  const std::int64_t heads = call.integer("num_heads");
  std::int64_t biased = 0;
  // An operand may be packed with others, as [batch, tokens, heads, 2 or 3, size].
  const auto operand = [&](std::size_t i) {
    const std::size_t source = call.has_input(i) ? i : call.has_input(1) ? 1 : 0;
    Value x = call.input(source);
    if (x.rank() == 5) {
      return transpose(unpacked(builder, x, 3, static_cast<std::int64_t>(i - source)),
                       {0, 2, 1, 3});
    }
    if (source != i) refuse("it needs an input {}, counted from 0", i);
    if (x.rank() == 4) return x;
    if (call.has_input(3)) {
      const std::int64_t width = x.dims.at(2);
      if (biased + width > call.input(3).count()) refuse("its bias is too short");
      x = add_bias(builder, x, slice(builder, call.input(3), 0, biased, width));
      biased += width;
    }
    return split_heads(builder, x, heads);
  };
  AttentionValues given{operand(0), operand(1), operand(2)};
  prepend_past(call, given, 6);
  given.mask.is_causal = call.integer("unidirectional", 0) != 0;
  add_to_scores(call, given, 5, false);
  add_to_scores(call, given, 4, true);
  return {attended(builder, given), given.keys, given.values};
}

// Every sequence counts as filling its past, whatever the inputs with the lengths say.
ValueList lower_group_query_attention(const Call& call) {
  Builder& builder = call.builder;
  const std::int64_t heads = call.integer("num_heads");
  const std::int64_t kv_heads = call.integer("kv_num_heads");
  if (heads < 1 || kv_heads < 1) refuse("it has {} heads and {} KV heads", heads, kv_heads);
  AttentionValues given;
  if (call.has_input(1)) {
    given = {split_heads(builder, call.input(0), heads),
             split_heads(builder, call.input(1), kv_heads),
             split_heads(builder, call.input(2), kv_heads)};
  } else {
    const Value all = split_heads(builder, call.input(0), heads + 2 * kv_heads);
    given = {slice(builder, all, 1, 0, heads), slice(builder, all, 1, heads, kv_heads),
             slice(builder, all, 1, heads + kv_heads, kv_heads)};
  }
  if (call.integer("do_rotary", 0) != 0) {
    for (Value* each : {&given.queries, &given.keys}) {
      *each = rotated(builder, *each, {call.input(7), call.input(8)}, 2 * call.input(7).dims.at(1),
                      input_if_given(call, 9));
    }
  }
  prepend_past(call, given, 3);
  given.mask = {true, static_cast<std::uint64_t>(
                          std::max<std::int64_t>(0, call.integer("local_window_size", -1)))};
  given.caps_scores = call.number("softcap", 0) != 0;
  add_to_scores(call, given, 10, false);
  return {attended(builder, given), given.keys, given.values};
}

ValueList lower_runtime_rotary_embedding(const Call& call) {
  Builder& builder = call.builder;
  const Value& x = call.input(0);
  const std::int64_t stated = call.integer("rotary_embedding_dim", 0);
  const std::int64_t width = stated > 0 ? stated : 2 * call.input(2).dims.at(1);
  if (width == 0) refuse("its tables are empty");
  std::int64_t heads = call.integer("num_heads", 0);
  if (heads == 0) heads = x.dims.at(2) / width;
  const Value result = rotated(builder, x.rank() == 4 ? x : split_heads(builder, x, heads),
                               {call.input(2), call.input(3)}, width, call.input(1));
  return {x.rank() == 4 ? result : joined_heads(builder, result)};
}

// The outputs are the normalised sum, the length of each sequence, and the plain sum.
ValueList lower_embedding_norm(const Call& call) {
  Builder& builder = call.builder;
  const Value& ids = call.input(0);
  const Value& positions = call.input(3);
  if (ids.rank() != 2 || positions.rank() != 2 || ids.dims[1] > positions.dims[0]) {
    refuse("the table {} has no positions for {}", text_of(positions.dims), text_of(ids.dims));
  }
  ValueList terms{gather(builder, call.input(2), ids, 0),
                  call.has_input(8)
                      ? gather(builder, positions, call.input(8), 0)
                      : slice(builder, builder.stored(positions, {0, 1}), 0, 0, ids.dims[1])};
  if (call.has_input(1)) terms.push_back(gather(builder, call.input(4), call.input(1), 0));
  const Value sum = apply(builder, "add", terms);
  Value lengths = constant({ids.dims[0]}, DataType::i32);
  if (call.has_input(7) && call.wants_output(1)) {
    lengths = reshape(
        builder, reduce(builder, "reduce_sum", call.input(7), axes_in({1}, call.input(7).rank())),
        lengths.dims);
  }
  return {apply(builder, "layer_norm", {sum, call.input(5), call.input(6)}, {.row_axes = {2}}),
          lengths, sum};
}

}  // namespace

void add_runtime_attention(OperatorTable& table) {
  table["com.microsoft.Attention"] = {.lower = lower_projecting_attention, .weights = {1}};
  table["com.microsoft.RotaryEmbedding"] = {lower_runtime_rotary_embedding};
  table["QAttention"] = {lower_quantised_attention, Layout::any, {1}, Arithmetic::quantised};
  table["MultiHeadAttention"] = {lower_multi_head_attention};
  table["GroupQueryAttention"] = {lower_group_query_attention};
  table["EmbedLayerNormalization"] = {.lower = lower_embedding_norm, .weights = {2, 3, 4}};
}

}  // namespace millrace::onnx
