#include "sim/compile/passes/unfused_attention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "sim/compile/attention/attention_cores.hpp"

namespace millrace {
namespace {

// So many queries fill an array, and keep the scores from growing with the square of the context.
constexpr std::uint64_t usual_query_block = 512;
constexpr std::uint64_t most_query_blocks = 4096;

class AttentionWriter {
 public:
  AttentionWriter(const Operation& attention, Program& program, const PassContext& context)
      : attention_(attention),
        operands_(attention),
        sizes_(operands_.sizes()),
        form_(operands_.form()),
        program_(program),
        config_(context.config),
        choices_(context.options.of(attention)),
        first_op_(program.ops.size()),
        keys_(keys_of({0, sizes_.queries})) {}

  void write() {
    const View keys = cache_by_head(key_operand);
    const View values = operands_.has_values_in_keys() ? keys.narrowed(3, 0, sizes_.value_size)
                                                       : cache_by_head(value_operand);
    const std::uint64_t given = choices_.tile[static_cast<std::size_t>(LoopName::m)];
    const std::uint64_t each = std::max(given != 0 ? given : usual_query_block,
                                        ceil_div(sizes_.queries, most_query_blocks));
    for (std::uint64_t begin = 0; begin < sizes_.queries; begin += each)
      write_block({begin, std::min(each, sizes_.queries - begin)}, keys, values);
  }

 private:
  IndexRange keys_of(IndexRange queries) const {
    return keys_seen(form_.mask, {sizes_.position_of(queries.begin), queries.count}, sizes_.keys);
  }

  // All the operations are one row, which still goes by the attention's kind.
  Operation step(Action action) const {
    Operation op{std::move(action), attention_.origin, attention_.order};
    op.origin.reported_as = attention_.op_name();
    op.origin.joins_last_row |= program_.ops.size() > first_op_;
    if (op.is_compute()) op.directives.choices = attention_.directives.choices;
    if (op.is_product()) op.directives.engine = attention_.directives.engine;
    return op;
  }
  void add(Action action) { program_.ops.push_back(step(std::move(action))); }

  Tensor& declare(std::string_view use, const Shape& shape) {
    const Tensor& result = attention_.output.tensor();
    return *program_.tensors.emplace_back(std::make_shared<Tensor>(
        Tensor{.name = fmt::format("{}.{}{}", result.name, use, program_.tensors.size()),
               .where = result.where,
               .shape = shape}));
  }
  View temporary(std::string_view use, const Shape& shape, DataType dtype) {
    Tensor& tensor = declare(use, shape);
    tensor.dtype = dtype;
    tensor.in = automatic_memory;
    return View(program_.tensors.back());
  }
  View reshaped(const View& view, const Shape& shape) {
    if (view.shape() == shape) return view;
    make_reshape(declare("reshaped", shape), view);
    return View(program_.tensors.back());
  }

  // In a product, the heads that share a KV head are rows of one matrix.
  Shape by_head(std::uint64_t queries, std::uint64_t width) const {
    return {sizes_.batch, sizes_.heads, queries, width};
  }
  Shape by_group(std::uint64_t queries, std::uint64_t width) const {
    return {sizes_.batch, sizes_.kv_heads, sizes_.group() * queries, width};
  }

  View tokens_of(AttentionOperand which, IndexRange tokens) const {
    return operands_.whole(which).narrowed(form_.is_token_major[which] ? 1 : 2, tokens.begin,
                                           tokens.count);
  }
  // Copies between an operand's own layout and [batch, heads, tokens, size], in either direction.
  void rearrange(AttentionOperand which, View from, View to) {
    Action copy = copy_action(std::move(from), std::move(to));
    if (form_.is_token_major[which]) copy.edit<Rearrangement>().permutation = {0, 2, 1, 3};
    add(std::move(copy));
  }

  // Returns [batch, KV heads, the keys that any query sees, size].
  View cache_by_head(AttentionOperand which) {
    if (form_.is_paged) return gather_pages(which);
    View cache = tokens_of(which, keys_);
    if (!form_.is_token_major[which]) return cache;
    View copy = temporary("cache", permuted(cache.shape(), {0, 2, 1, 3}), cache.dtype());
    rearrange(which, cache, copy);
    return copy;
  }

  View gather_pages(AttentionOperand which) {
    const View& pool = operands_.whole(which);
    const std::uint64_t size = pool.shape()[3];
    const std::uint64_t first = keys_.begin / sizes_.page_size;
    const std::uint64_t pages = ceil_div(keys_.end(), sizes_.page_size) - first;
    const View table = page_table_of(attention_)->narrowed(1, first, pages);
    const View copy = temporary(
        "cache", {sizes_.batch, sizes_.kv_heads, pages, sizes_.page_size, size}, pool.dtype());
    const std::uint64_t heads = form_.is_token_major[which] ? 2 : 1;
    for (std::uint64_t sequence = 0; sequence < sizes_.batch; ++sequence) {
      View::Axes axes = copy.axes();
      axes[0] = {.begin = sequence, .dropped = true};
      add({.kind = &ops::gather,
           .inputs = {pool, table.narrowed(0, sequence, 1)},
           .output = View(copy.shared_tensor(), axes),
           .attributes = Rearrangement{{heads, 0, 3 - heads, 3}}});
    }
    return reshaped(copy, {sizes_.batch, sizes_.kv_heads, pages * sizes_.page_size, size})
        .narrowed(2, keys_.begin % sizes_.page_size, keys_.count);
  }

  // Applies a function to the scores, as a step of the operation that made them if `may_fuse` and
  // one core can do both.
  View apply(std::string_view function, const View& scores, std::vector<View> others,
             bool may_fuse) {
    if (may_fuse && choices_.fuse) {
      Operation both = program_.ops.back();
      both.then.push_back({find_vector_function(function), others});
      if (has_engines_for(config_, both)) {
        program_.ops.back() = std::move(both);
        return scores;
      }
    }
    View result = temporary(function, scores.shape(), scores.dtype());
    others.insert(others.begin(), scores);
    add(vector_action(function, std::move(others), result));
    return result;
  }

  View softmax_of(View scores, const QueryBlock& block) {
    if (form_.has_bias) scores = reshaped(scores, by_head(block.queries.count, block.keys.count));
    if (form_.caps_scores) scores = apply("tanh", scores, {}, false);
    if (form_.has_bias)
      scores = apply("add", scores, {operands_.bias(block, block.keys)}, form_.caps_scores);
    scores = apply("softmax", scores, {}, form_.caps_scores || form_.has_bias);
    return reshaped(scores, by_group(block.queries.count, block.keys.count));
  }

  void write_block(IndexRange queries, const View& keys, const View& values) {
    const QueryBlock block{
        {0, sizes_.batch}, {0, sizes_.kv_heads}, {0, sizes_.group()}, queries, keys_of(queries)};
    const auto seen = [&](const View& cache) {
      return cache.narrowed(2, block.keys.begin - keys_.begin, block.keys.count);
    };
    View rows = tokens_of(query_operand, queries);
    if (!operands_.is_usable_in_place(query_operand)) {
      const View copy = temporary("queries", by_head(queries.count, sizes_.key_size), rows.dtype());
      rearrange(query_operand, rows, copy);
      rows = reshaped(copy, by_group(queries.count, sizes_.key_size));
    }
    const View scores =
        temporary("scores", by_group(queries.count, block.keys.count), rows.dtype());
    add({.kind = &ops::matmul,
         .inputs = {rows, seen(keys)},
         .output = scores,
         .attributes = MatmulForm{.transposes_b = true}});

    const View result = tokens_of(result_operand, queries);
    Action mix{.kind = &ops::matmul,
               .inputs = {softmax_of(scores, block), seen(values)},
               .output = result};
    if (operands_.is_usable_in_place(result_operand)) return add(std::move(mix));
    mix.output = temporary("mixed", by_group(queries.count, sizes_.value_size), result.dtype());
    add(mix);
    rearrange(result_operand, reshaped(mix.output, by_head(queries.count, sizes_.value_size)),
              result);
  }

  const Operation& attention_;
  AttentionOperands operands_;
  const AttentionSizes& sizes_;
  const AttentionForm& form_;
  Program& program_;
  const Config& config_;
  Choices choices_;
  std::size_t first_op_;
  IndexRange keys_;  // No query sees any others.
};

}  // namespace

bool needs_unfusing(const Operation& op, const Config& config, std::uint64_t iterations) {
  if (!op.is(ops::attention) || op.directives.core) return false;
  const std::size_t instances = std::min(config.compile.instances, iterations);
  for (std::size_t instance = 0; instance < instances; ++instance) {
    const std::size_t first = first_core_of(config, instance, instances);
    const std::size_t end = first_core_of(config, instance + 1, instances);
    if (!can_fuse_attention(std::span(config.cores).subspan(first, end - first), op)) return true;
  }
  return false;
}

void unfuse_attention(Program& program, const PassContext& context) {
  std::vector<Operation> ops = std::exchange(program.ops, {});
  program.ops.reserve(ops.size());
  for (Operation& op : ops) {
    if (needs_unfusing(op, context.config, context.iterations)) {
      AttentionWriter(op, program, context).write();
    } else {
      program.ops.push_back(std::move(op));
    }
  }
}

}  // namespace millrace
