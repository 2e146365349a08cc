#include "sim/compile/attention/attention_operands.hpp"

#include "sim/ir/kinds/shape_checks.hpp"

namespace millrace {
namespace {

// A bias has its heads before its queries, and so decides the order of rows that it tells apart.
bool may_order_rows_by_token(const Action& attention) {
  const auto& is_token_major = attention.get<AttentionForm>().is_token_major;
  if (!is_token_major[query_operand] || !is_token_major[result_operand]) return false;
  const View* const bias = bias_of(attention);
  return bias == nullptr || broadcasts(bias->shape(), {attention.output.shape()[0], 1, 1,
                                                       AttentionSizes(attention).keys});
}

bool values_start_keys(const Action& attention, const AttentionSizes& sizes) {
  const auto& is_token_major = attention.get<AttentionForm>().is_token_major;
  return sizes.value_size <= sizes.key_size &&
         is_token_major[key_operand] == is_token_major[value_operand] &&
         attention.inputs[key_operand].narrowed(3, 0, sizes.value_size) ==
             attention.inputs[value_operand];
}

}  // namespace

AttentionOperands::AttentionOperands(const Action& attention)
    : action_(attention),
      sizes_(attention),
      has_rows_by_token_(may_order_rows_by_token(attention)),
      has_values_in_keys_(values_start_keys(attention, sizes_)) {}

bool AttentionOperands::is_usable_in_place(AttentionOperand which) const {
  if (form().is_token_major[which]) return false;
  return which == key_operand || which == value_operand ? !form().is_paged : sizes_.group() == 1;
}

IndexRange AttentionOperands::query_heads(const QueryBlock& block) const {
  return {block.kv_heads.begin * sizes_.group() + block.members.begin,
          block.kv_heads.count * block.members.count};
}

std::uint64_t AttentionOperands::keys_loaded(std::uint64_t keys) const {
  return form().is_paged && keys > sizes_.page_size ? round_up(keys, sizes_.page_size) : keys;
}

AttentionOperands::Pieces AttentionOperands::pieces(AttentionOperand which, const QueryBlock& block,
                                                    IndexRange keys) const {
  const bool is_of_queries = which == query_operand || which == result_operand;
  const bool is_token_major = form().is_token_major[which];
  const IndexRange heads = is_of_queries ? query_heads(block) : block.kv_heads;
  IndexRange tokens = is_of_queries ? block.queries : keys;
  Pieces pieces{whole(which), is_token_major ? 2U : 1U, block.sequences, 0};
  if (!is_of_queries && form().is_paged) {
    const std::uint64_t page = sizes_.page_size;
    pieces.pages = {keys.begin / page, ceil_div(keys.count, page)};
    pieces.heads_each = heads.count;
    tokens = {keys.begin % page, std::min(keys.count, page)};
  } else {
    pieces.all.narrow(0, block.sequences.begin, block.sequences.count);
    const std::uint64_t interleaved = is_of_queries && has_rows_by_token_ ? block.members.count : 1;
    if (is_token_major && tokens.count > 1 && heads.count > interleaved)
      pieces.heads_each = interleaved;
  }
  pieces.all.narrow(pieces.head_dimension, heads.begin, heads.count);
  pieces.all.narrow(3 - pieces.head_dimension, tokens.begin, tokens.count);
  return pieces;
}

std::uint64_t AttentionOperands::Pieces::count() const {
  return heads_each == 0 ? 1 : sequences.count * all.shape()[head_dimension] / heads_each;
}

std::uint64_t AttentionOperands::Pieces::sequence_of(std::uint64_t index) const {
  return sequences.begin + index / (count() / sequences.count);
}

View AttentionOperands::Pieces::piece(std::uint64_t index) const {
  if (heads_each == 0) return all;
  const std::uint64_t of_a_sequence = count() / sequences.count;
  View part = all.narrowed(head_dimension, index % of_a_sequence * heads_each, heads_each);
  if (pages.count == 0) part.narrow(0, index / of_a_sequence, 1);
  return part;
}

Shape AttentionOperands::Pieces::shape_of_a_piece() const {
  Shape shape = all.shape();
  if (heads_each == 0) return shape;
  shape[0] = pages.count == 0 ? 1 : pages.count;
  shape[head_dimension] = heads_each;
  return shape;
}

Shape AttentionOperands::Pieces::permutation() const {
  if (pages.count == 0 || heads_each == 1) return {};
  return {head_dimension, 0, 3 - head_dimension, 3};
}

View AttentionOperands::bias(const QueryBlock& block, IndexRange keys) const {
  View part = *bias_of(action_);
  const Shape shape = part.shape();
  const std::array ranges{block.sequences, query_heads(block), block.queries, keys};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const IndexRange range = ranges[ranges.size() - shape.size() + i];
    if (shape[i] != 1) part.narrow(i, range.begin, range.count);
  }
  return part;
}

}  // namespace millrace
