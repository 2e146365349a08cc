#include "sim/frontend/hugging_face/layers/recurrence.hpp"

#include <algorithm>
#include <ranges>

namespace millrace {
namespace {

// The state is worked on in parts of at most this size, so that it crosses from DRAM only once.
constexpr Bytes largest_state_part{2U << 20U};

// Both kinds of layer are linear attention: a token decays the state, adds the outer product of its
// key and its value, and reads the state with its query. Mamba 2 calls those B, x and C.
class RecurrenceBuilder {
 public:
  RecurrenceBuilder(Stack& stack, std::string name)
      : stack_(stack),
        builder_(stack.builder),
        shape_(stack.model.recurrence),
        name_(std::move(name)),
        keys_(shape_.groups * shape_.key_size),
        values_(shape_.heads * shape_.value_size) {}

  View build(const View& x, const Steps& then) {
    builder_.begin_kind("state_projections");
    const View mixed =
        stack_.linear(name_ + ".in", "state_in", x, 2 * keys_ + values_, shape_.has_bias);
    const View gate =
        stack_.linear(name_ + ".gate", "state_gate", x, values_, shape_.has_bias, {fused("silu")});
    // The decay is the exponential of a multiple of a softplus.
    const View decays =
        stack_.linear(name_ + ".decay", "state_rates", x, shape_.heads, shape_.has_bias,
                      {fused("add", {per_head("dt_bias")}), fused("exp"), fused("log"),
                       fused("mul", {per_head("A_log")}), fused("exp")});
    const View strengths = shape_.has_delta_rule
                               ? stack_.linear(name_ + ".beta", "state_rates", x, shape_.heads,
                                               false, {fused("sigmoid")})
                               : decays;

    builder_.begin_kind("state_update");
    const View result = builder_.temporary(name_ + ".scan", {stack_.step.rows(), values_});
    for (const SequenceGroup& group : stack_.step.groups) {
      mix(group, group.rows_of(mixed), stack_.heads_of(group, decays, 1),
          stack_.heads_of(group, strengths, 1), stack_.heads_of(group, result, shape_.value_size));
    }
    builder_.begin_kind("norm");
    const View normed = gated_norm(result, gate);
    builder_.begin_kind("state_projections");
    return stack_.linear(name_ + ".out", "state_out", normed, stack_.model.hidden, shape_.has_bias,
                         then);
  }

 private:
  // Each view is [sequences x groups, heads of a group or 1, tokens, size], except that
  // `key_columns` has its last two dimensions swapped.
  struct Tokens {
    View queries, keys, key_columns, values, decays, result;

    Tokens narrowed(std::size_t dimension, std::uint64_t begin, std::uint64_t count) const {
      const auto part = [&](const View& view) { return view.narrowed(dimension, begin, count); };
      return {
          part(queries), part(keys),   key_columns.narrowed(dimension == 0 ? 0 : 3, begin, count),
          part(values),  part(decays), part(result)};
    }
  };

  View per_head(const std::string& name) {
    return builder_.weights(name_ + '.' + name, {shape_.heads});
  }

  // Apart from `mixed`, the views are [sequences, tokens, heads, size].
  void mix(const SequenceGroup& group, const View& mixed, const View& decays, const View& strengths,
           const View& result) {
    const View padded = with_earlier_tokens(group, mixed);
    const Shape key_shape{group.count, group.tokens, shape_.groups, shape_.key_size};
    View queries = builder_.reshape(convolved(padded, 0, keys_), key_shape);
    View keys = builder_.reshape(convolved(padded, keys_, keys_), key_shape);
    const View plain = builder_.reshape(convolved(padded, 2 * keys_, values_), result.shape());

    const std::string name = name_ + ".prepare";
    if (shape_.has_delta_rule) {
      queries = builder_.apply(name, "rms_norm", {queries});
      keys = builder_.apply(name, "rms_norm", {keys});
    }
    Tokens all{.queries = by_unit(queries),
               .keys = by_unit(keys),
               .values = by_unit(builder_.apply(name, "mul", {plain, strengths})),
               .decays = by_unit(decays)};
    all.key_columns = transposed(all.keys);
    all.result = group.tokens == 1 ? by_unit(result) : fresh(all.values);
    scan(group, all);
    if (group.tokens != 1) {
      const Shape order{0, 2, 1, 3};
      builder_.copy(name_ + ".merge", builder_.reshape(all.result, permuted(result.shape(), order)),
                    result, order);
    }
    if (shape_.has_delta_rule) return;
    // Mamba 2 adds a multiple of each head's input to its result.
    builder_.apply(name_ + ".skip", "mul",
                   {plain, builder_.reshape(per_head("D"), {shape_.heads, 1})}, result,
                   {fused("add", {result})});
  }

  // The convolution keeps its last inputs from step to step.
  View with_earlier_tokens(const SequenceGroup& group, const View& mixed) {
    const std::string name = name_ + ".conv";
    const std::uint64_t kept = shape_.taps - 1;
    const std::uint64_t width = mixed.shape()[1];
    const View earlier = builder_.cache(name + "_cache" + group.suffix, {group.count, kept, width},
                                        stack_.run.dtype);
    View padded = builder_.temporary(name, {group.count, kept + group.tokens, width});
    builder_.copy(name, earlier, padded.narrowed(1, 0, kept));
    builder_.copy(name, mixed, padded.narrowed(1, kept, group.tokens));
    builder_.copy(name, padded.narrowed(1, group.tokens, kept), earlier);
    return padded;
  }

  // Each channel has its own few taps, so this is work for a vector engine: a product for each tap
  // and a sum between them, nested as in Horner's rule.
  View convolved(const View& padded, std::uint64_t first, std::uint64_t width) {
    const std::string name = name_ + ".conv";
    const std::uint64_t channels = padded.shape()[2];
    const std::uint64_t tokens = padded.shape()[1] - (shape_.taps - 1);
    const View taps = builder_.weights(name + ".weight", {shape_.taps, channels});
    const auto input = [&](std::uint64_t tap) {
      return padded.narrowed(1, tap, tokens).narrowed(2, first, width);
    };
    const auto weight = [&](std::uint64_t tap) {
      return taps.narrowed(0, tap, 1).narrowed(1, first, width);
    };
    Steps then;
    for (std::uint64_t tap = 1; tap < shape_.taps; ++tap) {
      then.insert(then.end(), {fused("add", {input(tap)}), fused("mul", {weight(tap)})});
    }
    if (shape_.has_tap_bias) {
      then.push_back(
          fused("add", {builder_.weights(name + ".bias", {channels}).narrowed(0, first, width)}));
    }
    then.push_back(fused("silu"));
    return builder_.apply(name, "mul", {input(0), weight(0)}, {}, then);
  }

  View by_unit(const View& heads) {
    const Shape from = heads.shape();
    return builder_.reshape(builder_.heads_first(name_ + ".prepare", heads),
                            {from[0] * shape_.groups, from[2] / shape_.groups, from[1], from[3]});
  }

  View transposed(const View& rows) {
    const Shape order{0, 1, 3, 2};
    const Shape shape = permuted(rows.shape(), order);
    if (shape[3] == 1) return builder_.reshape(rows, shape);
    Action action = vector_action("transpose", {rows}, builder_.temporary(name_ + ".keys", shape));
    action.attributes = Rearrangement{order};
    return builder_.add(name_ + ".prepare", std::move(action));
  }

  void scan(const SequenceGroup& group, const Tokens& all) {
    const std::uint64_t units = group.count * shape_.groups;
    const View states =
        builder_.cache(name_ + ".state" + group.suffix,
                       {units, shape_.heads / shape_.groups, shape_.key_size, shape_.value_size},
                       stack_.run.state_dtype);
    if (builder_.only_counts()) return count_scan(group.tokens, all, states);
    const std::uint64_t most =
        std::max<std::uint64_t>(1, largest_state_part.count() / (states.bytes().count() / units));
    check_size(ceil_div(units, most) * ceil_div(group.tokens, shape_.chunk), group.tokens);
    builder_.share_row(name_ + ".scan");
    for (std::uint64_t unit = 0; unit < units; unit += most) {
      const std::uint64_t count = std::min(most, units - unit);
      const Tokens part = all.narrowed(0, unit, count);
      const View stored = states.narrowed(0, unit, count);
      View state = builder_.copy(name_, stored, like(stored));
      for (std::uint64_t token = 0; token < group.tokens; token += shape_.chunk) {
        state =
            advance(part.narrowed(2, token, std::min(shape_.chunk, group.tokens - token)), state);
      }
      builder_.copy(name_, state, stored);
    }
    builder_.share_row({});
  }

  // Every recurrent layer calls `advance` so many times.
  void check_size(std::uint64_t chunks, std::uint64_t tokens) const {
    const bool is_single = std::min(tokens, shape_.chunk) == 1;
    const double each = shape_.has_delta_rule ? (is_single ? 3 : 9) : (is_single ? 2 : 5);
    double operations = 0;
    for (const std::vector<Block>& layer :
         stack_.model.layers | std::views::take(stack_.run.layers)) {
      if (layer[0].kind == Block::Kind::recurrence)
        operations += each * static_cast<double>(chunks);
    }
    builder_.check_room({.operations = operations, .tensors = operations},
                        "lower 'batch', 'context' or 'layers'");
  }

  // One whole chunk stands for all of them.
  void count_scan(std::uint64_t tokens, const Tokens& all, const View& states) {
    if (const std::uint64_t whole = tokens / shape_.chunk; whole != 0) {
      const std::uint64_t before = builder_.model().macs;
      advance(all.narrowed(2, 0, shape_.chunk), states);
      builder_.set_macs(before + static_cast<long double>(builder_.model().macs - before) * whole);
    }
    if (const std::uint64_t rest = tokens % shape_.chunk; rest != 0)
      advance(all.narrowed(2, 0, rest), states);
  }

  // Writes a chunk's result, and returns the state after it. The tokens of a chunk meet each other
  // as in attention, and all earlier ones through the state.
  View advance(const Tokens& chunk, const View& state) {
    const std::uint64_t tokens = chunk.queries.shape()[2];
    const FusedStep decayed = fused("mul", {chunk.decays});
    View values = chunk.values;
    if (shape_.has_delta_rule) {
      values = product(chunk.keys, state, fresh(values), {decayed, fused("sub", {values})});
      // The tokens correct each other by a triangular system, which costs as much as this product.
      if (tokens > 1) values = product(pairs(chunk, chunk.keys), values, fresh(values));
    }
    View next = product(chunk.key_columns, values, like(state),
                        {fused("add", {state}), fused("mul", {chunk.decays.narrowed(2, 0, 1)})});
    if (tokens == 1) {
      product(chunk.queries, next, chunk.result);
    } else {
      const View earlier = product(chunk.queries, state, fresh(values), {decayed});
      product(pairs(chunk, chunk.queries), values, chunk.result, {fused("add", {earlier})});
    }
    return next;
  }

  // Returns the products of `rows` with the chunk's keys, under each head's decay between the two.
  View pairs(const Tokens& chunk, const View& rows) {
    Shape shape = rows.shape();
    shape[3] = shape[2];
    const View shared =
        product(rows, chunk.key_columns, builder_.temporary(name_ + ".pairs", shape));
    shape[1] = chunk.values.shape()[1];
    return builder_.apply(name_, "sub", {shared, chunk.decays},
                          builder_.temporary(name_ + ".pairs", shape),
                          {fused("exp"), fused("mul", {shared})});
  }

  View product(const View& a, const View& b, const View& to, Steps then = {}) {
    return builder_.add(
        name_, {.kind = &ops::matmul, .inputs = {a, b}, .output = to, .then = std::move(then)});
  }
  View fresh(const View& values) { return builder_.temporary(name_ + ".values", values.shape()); }
  View like(const View& state) {
    return builder_.declare(name_ + ".next", state.shape(), state.dtype(), Role::temporary);
  }

  // The delta rule's norm is over each head, and Mamba 2's over all.
  View gated_norm(const View& result, const View& gate) {
    const std::uint64_t width = shape_.has_delta_rule ? shape_.value_size : values_;
    const Shape rows{result.elements() / width, width};
    return builder_.reshape(stack_.norm(name_ + ".norm", builder_.reshape(result, rows),
                                        {fused("mul", {builder_.reshape(gate, rows)})}),
                            result.shape());
  }

  Stack& stack_;
  LayerBuilder& builder_;
  const RecurrenceShape& shape_;
  std::string name_;
  std::uint64_t keys_, values_;  // A token has this many elements of each.
};

}  // namespace

View add_recurrence(Stack& stack, const std::string& name, const View& x, const Steps& then) {
  return RecurrenceBuilder(stack, name).build(x, then);
}

}  // namespace millrace
