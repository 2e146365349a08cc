#include "sim/frontend/hugging_face/layers/attention.hpp"

#include <algorithm>

#include "sim/frontend/hugging_face/layers/attend.hpp"

namespace millrace {

View Attention::add(const std::string& name, const Block& block, const View& x, const Steps& then) {
  const std::uint64_t width = model_.heads * model_.head_size;
  builder_.begin_kind("attention_projections");
  const std::array<View, 3> projections = project(name, x);
  const View gate = model_.gates_attention ? stack_.linear(name + ".gate", "query", x, width,
                                                           model_.qkv_bias, {fused("sigmoid")})
                                           : View();
  // A sink is one more term in the softmax's sum, which is too little to add to its cost.
  if (model_.has_sinks) builder_.weights(name + ".sinks", {model_.heads});

  builder_.begin_kind("attention");
  View mixed = builder_.temporary(name, {stack_.step.rows(), width});
  const std::vector<Operands> operands = prepare(name, block, projections);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const SequenceGroup& group = stack_.step.groups[i];
    mix(name, block, group, operands[i], stack_.heads_of(group, mixed, model_.head_size));
  }
  if (gate) mixed = builder_.apply(name + ".gated", "mul", {mixed, gate});
  builder_.begin_kind("attention_projections");
  return stack_.linear(name + ".out", "out", mixed, model_.hidden, model_.output_bias, then);
}

// One product gives Q, K and V, unless their formats or biases differ.
std::array<View, 3> Attention::project(const std::string& name, const View& x) {
  const auto product = [&](const char* suffix, const char* matrix, std::uint64_t heads,
                           bool has_bias) {
    return stack_.linear(name + suffix, matrix, x, heads * model_.head_size, has_bias);
  };
  const WeightFormat format = stack_.format_of("query");
  if (format != stack_.format_of("key") || format != stack_.format_of("value") ||
      model_.key_bias != model_.qkv_bias) {
    return {product(".q_proj", "query", model_.heads, model_.qkv_bias),
            product(".k_proj", "key", model_.kv_heads, model_.key_bias),
            product(".v_proj", "value", model_.kv_heads, model_.qkv_bias)};
  }
  const View all = product(".qkv", "query", model_.heads + 2 * model_.kv_heads, model_.qkv_bias);
  return {all, all, all};
}

View Attention::positioned(const std::string& name, const SequenceGroup& group, View heads) {
  if (model_.norms_heads) {
    std::vector<View> inputs{heads};
    if (model_.head_gains != Transformer::HeadGains::none) {
      Shape shape{model_.head_size};
      if (model_.head_gains == Transformer::HeadGains::own)
        shape.insert(shape.begin(), heads.shape()[2]);
      inputs.push_back(builder_.weights(name + "_norm.weight", shape));
    }
    heads = builder_.apply(name + "_norm", "rms_norm", inputs);
  }
  if (model_.rotated == 0) return heads;
  const View rotations = rotations_of(stack_, group);
  if (model_.rotated == model_.head_size) {
    return builder_.apply(name + "_rope", "rope", {heads, rotations});
  }
  // The rest of each head stays where it is.
  const View part = heads.narrowed(3, 0, model_.rotated);
  builder_.apply(name + "_rope", "rope", {part, rotations}, part);
  return heads;
}

// Units run their tasks in order, so one group's attention would hold up the next one's small steps
// if those came after it.
std::vector<Attention::Operands> Attention::prepare(const std::string& name, const Block& block,
                                                    const std::array<View, 3>& projections) {
  const Step& step = stack_.step;
  const auto heads = [&](const SequenceGroup& group, std::size_t which) {
    const View all = stack_.heads_of(group, projections.at(which), model_.head_size);
    if (which == 0) return all.narrowed(2, 0, model_.heads);
    const bool is_fused = projections[0] == projections[1];
    return all.narrowed(2, is_fused ? model_.heads + (which - 1) * model_.kv_heads : 0,
                        model_.kv_heads);
  };
  const auto prepared = [&](const SequenceGroup& group, const char* suffix, std::size_t which) {
    const View plain = heads(group, which);
    return block.is_positional ? positioned(name + suffix, group, plain) : plain;
  };
  // In decoding every sequence has one new token, so one operation positions them all.
  const SequenceGroup batch{.count = step.batch(), .tokens = 1};
  const View queries = step.decodes ? prepared(batch, ".q", 0) : View();
  const View keys = step.decodes ? prepared(batch, ".k", 1) : View();
  std::vector<Operands> operands;
  for (const SequenceGroup& group : step.groups) {
    const auto part = [&](const View& all, const char* suffix, std::size_t which) {
      return all ? all.narrowed(0, group.first_sequence, group.count)
                 : prepared(group, suffix, which);
    };
    operands.push_back({part(queries, ".q", 0),
                        cache_.append(name + ".k", group, block, part(keys, ".k", 1)),
                        cache_.append(name + ".v", group, block, heads(group, 2))});
  }
  return operands;
}

void Attention::mix(const std::string& name, const Block& block, const SequenceGroup& group,
                    const Operands& operands, const View& result) {
  const View& queries = operands.queries;
  const KvEntries& keys = operands.keys;
  const KvEntries& values = operands.values;
  // In decoding the cache holds just the keys that the new token sees.
  KeyMask mask{!stack_.step.decodes && model_.masks_prompt};
  const bool is_limited = block.window < group.tokens;
  if (!is_limited || !block.is_chunked) {
    mask.window = is_limited ? block.window : 0;
    attend(stack_, name, queries, keys, values, result, mask, position_bias(group, keys.tokens));
    return;
  }
  for (std::uint64_t begin = 0; begin < group.tokens; begin += block.window) {
    const std::uint64_t count = std::min(block.window, group.tokens - begin);
    const auto chunk = [&](const View& view) { return view.narrowed(1, begin, count); };
    attend(stack_, name, chunk(queries), {chunk(keys.all), count, true},
           {chunk(values.all), count, true}, chunk(result), mask);
  }
}

// Each element is a look-up in a small table, or a slope times a distance, and takes one pass.
View Attention::position_bias(const SequenceGroup& group, std::uint64_t keys) {
  const bool is_learned = model_.position_kind == Transformer::Positions::relative;
  if (!is_learned && model_.position_kind != Transformer::Positions::alibi) return {};
  View& bias = biases_[group.first_sequence];
  if (bias) return bias;
  const std::string name = stack_.prefix + "position_bias";
  const View table =
      is_learned ? builder_.weights(name + ".weight", {model_.heads, 1, model_.buckets})
                 : builder_.declare("slopes", {model_.heads, 1, 1}, stack_.run.dtype, Role::state);
  bias = builder_.apply(
      name, "broadcast", {table.narrowed(2, 0, 1)},
      builder_.temporary(name, {1, model_.heads, is_learned ? group.tokens : 1, keys}));
  return bias;
}

View Attention::add_cross(const std::string& name, const View& x, const View& encoded,
                          const Steps& then) {
  const std::uint64_t width = model_.heads * model_.head_size;
  const std::uint64_t batch = stack_.step.batch();
  const std::uint64_t source = stack_.run.source;
  const auto cached = [&](const std::string& own, const char* matrix, bool has_bias) {
    View cache = builder_.cache(own + "_cache", {batch, model_.heads, source, model_.head_size},
                                stack_.run.kv_dtype);
    if (!encoded) return cache;
    builder_.begin_kind("attention_projections");
    const View rows = stack_.linear(own + "_proj", matrix, encoded, width, has_bias);
    builder_.begin_kind("cross_attention");
    const View stored = builder_.cast(own + "_cast", rows, cache.dtype());
    return builder_.heads_first(
        own + "_append", builder_.reshape(stored, {batch, source, model_.heads, model_.head_size}),
        cache);
  };
  builder_.mute(stack_.step.decodes);
  const View keys = cached(name + ".k", "cross_key", model_.key_bias);
  const View values = cached(name + ".v", "cross_value", model_.qkv_bias);
  builder_.mute(false);

  builder_.begin_kind("attention_projections");
  const View queries = stack_.linear(name + ".q_proj", "cross_query", x, width, model_.qkv_bias);
  builder_.begin_kind("cross_attention");
  const View mixed = builder_.temporary(name, queries.shape());
  for (const SequenceGroup& group : stack_.step.groups) {
    attend(stack_, name, stack_.heads_of(group, queries, model_.head_size),
           {keys.narrowed(0, group.first_sequence, group.count)},
           {values.narrowed(0, group.first_sequence, group.count)},
           stack_.heads_of(group, mixed, model_.head_size));
  }
  builder_.begin_kind("attention_projections");
  return stack_.linear(name + ".out", "cross_out", mixed, model_.hidden, model_.output_bias, then);
}

}  // namespace millrace
